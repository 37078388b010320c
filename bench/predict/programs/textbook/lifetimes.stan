data {
  int<lower=1> N;
  vector<lower=0>[N] y;
}
parameters {
  real<lower=0> slow;
  real<lower=0> gap;
  real<lower=0, upper=1> weight;
}
transformed parameters {
  real fast = slow + gap;
}
model {
  slow ~ lognormal(-1, 1);
  gap ~ lognormal(1, 1);
  weight ~ beta(3, 3);
  for (n in 1:N) {
    target += log_mix(weight, exponential_lpdf(y[n] | slow), exponential_lpdf(y[n] | fast));
  }
}
