data {
  int<lower=1> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  ordered[2] alpha;
  vector[2] beta;
  real<lower=0> sigma;
  real<lower=0, upper=1> weight;
}
model {
  alpha ~ normal(0, 5);
  beta ~ normal(0, 1);
  sigma ~ normal(0, 1);
  weight ~ beta(5, 5);
  for (n in 1:N) {
    real first = normal_lpdf(y[n] | alpha[1] + beta[1] * x[n], sigma);
    real second = normal_lpdf(y[n] | alpha[2] + beta[2] * x[n], sigma);
    target += log_mix(weight, first, second);
  }
}
