data {
  int<lower=3> T;
  vector[T] y;
}
parameters {
  vector[T] level;
  real<lower=0> tau;
  real<lower=0> sigma;
}
model {
  level[1] ~ normal(0, 5);
  level[2:T] ~ normal(level[1:(T - 1)], tau);
  tau ~ lognormal(0, 0.5);
  sigma ~ lognormal(0, 0.3);
  y ~ normal(level, sigma);
}
