data {
  int<lower=1> N;
  vector[N] x;
  array[N] int<lower=0> y;
}
parameters {
  real alpha;
  real beta;
  real<lower=0, upper=1> weight;
}
model {
  alpha ~ normal(0, 2);
  beta ~ normal(0, 1);
  weight ~ beta(2, 2);
  for (n in 1:N) {
    real counted = log1m(weight) + poisson_log_lpmf(y[n] | alpha + beta * x[n]);
    if (y[n] == 0) {
      target += log_sum_exp(log(weight), counted);
    } else {
      target += counted;
    }
  }
}
