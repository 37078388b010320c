data {
  int<lower=1> N;
  array[N] int<lower=0> y;
}
parameters {
  positive_ordered[2] rate;
  real<lower=0, upper=1> weight;
}
model {
  rate ~ gamma(2, 0.2);
  weight ~ beta(3, 3);
  for (n in 1:N) {
    target += log_mix(weight, poisson_lpmf(y[n] | rate[1]), poisson_lpmf(y[n] | rate[2]));
  }
}
