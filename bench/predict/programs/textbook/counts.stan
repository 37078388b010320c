data {
  int<lower=1> N;
  vector[N] x;
  vector<lower=0>[N] exposure;
  array[N] int<lower=0> y;
}
transformed data {
  vector[N] log_exposure = log(exposure);
}
parameters {
  real intercept;
  real slope;
}
model {
  intercept ~ normal(0, 3);
  slope ~ normal(0, 1);
  y ~ poisson_log(log_exposure + intercept + slope * x);
}
