data {
  int<lower=1> N;
  vector<lower=0>[N] dose;
  vector[N] y;
}
parameters {
  real<lower=0> top;
  real<lower=0> half;
  real<lower=0> sigma;
}
model {
  top ~ lognormal(1, 1);
  half ~ lognormal(0, 1);
  sigma ~ normal(0, 1);
  y ~ normal(top * dose ./ (half + dose), sigma);
}
