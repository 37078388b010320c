data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  int<lower=1> L;
  array[N] int<lower=1, upper=L> rater;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> tau_item;
  real<lower=0> tau_rater;
  vector[J] z_item;
  vector[L] z_rater;
  real<lower=0> sigma;
}
transformed parameters {
  vector[J] item = tau_item * z_item;
  vector[L] bias = tau_rater * z_rater;
}
model {
  mu ~ normal(0, 5);
  tau_item ~ normal(0, 1);
  tau_rater ~ normal(0, 1);
  z_item ~ std_normal();
  z_rater ~ std_normal();
  sigma ~ exponential(1);
  y ~ normal(mu + item[group] + bias[rater], sigma);
}
