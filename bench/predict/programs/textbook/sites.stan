data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  array[N] int<lower=0> y;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] log_rate;
}
model {
  mu ~ normal(0, 3);
  tau ~ cauchy(0, 1);
  log_rate ~ normal(mu, tau);
  y ~ poisson_log(log_rate[group]);
}
