data {
  int<lower=1> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real alpha;
  real beta;
  vector[N] truth;
  real<lower=0> sigma;
}
model {
  truth ~ normal(0, 1);
  x ~ normal(truth, 0.3);
  alpha ~ normal(0, 5);
  beta ~ normal(0, 2);
  sigma ~ gamma(3, 3);
  y ~ normal(alpha + beta * truth, sigma);
}
