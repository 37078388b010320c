// The eight-schools model. `centered` chooses how the sampler sees theta; the posterior is the same.
data {
  int<lower=1> J;
  vector[J] y;
  vector<lower=0>[J] sigma;
  int<lower=0, upper=1> centered;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector<offset=(centered ? 0 : mu), multiplier=(centered ? 1 : tau)>[J] theta;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);
  theta ~ normal(mu, tau);
  y ~ normal(theta, sigma);
}
generated quantities {
  real log_lik = normal_lpdf(y | theta, sigma);
}
