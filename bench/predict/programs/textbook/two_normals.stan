data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  ordered[2] mu;
  real<lower=0> sigma;
  real<lower=0, upper=1> weight;
}
model {
  mu ~ normal(0, 5);
  sigma ~ lognormal(0, 0.5);
  weight ~ beta(4, 4);
  for (n in 1:N) {
    target += log_mix(weight, normal_lpdf(y[n] | mu[1], sigma), normal_lpdf(y[n] | mu[2], sigma));
  }
}
