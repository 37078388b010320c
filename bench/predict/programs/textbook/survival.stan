data {
  int<lower=1> N;
  vector<lower=0>[N] time;
  int<lower=0> survivors;
  real<lower=0> end;
}
parameters {
  real<lower=0> shape;
  real log_life;
}
model {
  real life = exp(log_life);
  shape ~ gamma(3, 2);
  log_life ~ normal(0, 2);
  time ~ weibull(shape, life);
  target += survivors * weibull_lccdf(end | shape, life);
}
