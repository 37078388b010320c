data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  vector[N] y;
}
parameters {
  real mu;
  real log_sigma;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] log_noise = log_sigma + tau * z;
}
model {
  vector[J] noise = exp(log_noise);
  mu ~ normal(0, 5);
  log_sigma ~ normal(0, 1);
  tau ~ normal(0, 0.5);
  z ~ std_normal();
  y ~ normal(mu, noise[group]);
}
