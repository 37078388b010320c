data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  array[N] int<lower=1, upper=J> rival;
  vector[N] y;
}
parameters {
  real home;
  real<lower=0> tau;
  vector[J] strength;
  real<lower=0> sigma;
}
model {
  home ~ normal(0, 1);
  tau ~ normal(0, 2);
  strength ~ normal(0, tau);
  sigma ~ normal(0, 2);
  y ~ normal(home + strength[group] - strength[rival], sigma);
}
