data {
  int<lower=1> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real alpha;
  real<lower=0> tau;
  vector[K] z;
  real<lower=0> sigma;
}
transformed parameters {
  vector[K] beta = tau * z;
}
model {
  alpha ~ normal(0, 5);
  tau ~ normal(0, 1);
  z ~ std_normal();
  sigma ~ exponential(1);
  y ~ normal(alpha + X * beta, sigma);
}
