data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  vector[J] depth;
  vector[N] y;
}
parameters {
  real g0;
  real g1;
  real<lower=0> tau;
  vector[J] z;
  real<lower=0> sigma;
}
transformed parameters {
  vector[J] typical = g0 + g1 * depth + tau * z;
}
model {
  g0 ~ normal(0, 5);
  g1 ~ normal(0, 5);
  tau ~ exponential(1);
  z ~ std_normal();
  sigma ~ cauchy(0, 2.5);
  y ~ normal(typical[group], sigma);
}
