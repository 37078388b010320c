data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> sigma;
  real<lower=1> inflation;
  real<lower=0, upper=1> weight;
}
model {
  mu ~ normal(0, 5);
  sigma ~ exponential(1);
  inflation ~ lognormal(2, 0.5);
  weight ~ beta(2, 10);
  for (n in 1:N) {
    target += log_mix(weight, normal_lpdf(y[n] | mu, sigma * inflation), normal_lpdf(y[n] | mu, sigma));
  }
}
