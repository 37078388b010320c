data {
  int<lower=1> N;
  vector[N] x;
  vector[N] w;
  vector<lower=0>[N] y;
}
transformed data {
  vector[N] both = x .* w;
}
parameters {
  real b0;
  vector[3] b;
  real<lower=0> sigma;
}
model {
  b0 ~ normal(0, 10);
  b ~ normal(0, 1);
  sigma ~ student_t(3, 0, 2.5);
  y ~ lognormal(b0 + b[1] * x + b[2] * w + b[3] * both, sigma);
}
