data {
  int<lower=1> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real c;
  real d;
}
model {
  vector[N] noise = exp(c + d * x);
  a ~ normal(0, 5);
  b ~ normal(0, 5);
  c ~ normal(0, 1);
  d ~ normal(0, 1);
  y ~ normal(a + b * x, noise);
}
