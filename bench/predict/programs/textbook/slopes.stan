data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  vector[N] x;
  vector[N] y;
}
parameters {
  real alpha;
  real mu;
  real<lower=0> tau;
  vector[J] z;
  real<lower=0> sigma;
}
transformed parameters {
  vector[J] slope = mu + tau * z;
}
model {
  alpha ~ normal(0, 5);
  mu ~ normal(0, 2);
  tau ~ exponential(2);
  z ~ std_normal();
  sigma ~ normal(0, 2);
  y ~ normal(alpha + slope[group] .* x, sigma);
}
