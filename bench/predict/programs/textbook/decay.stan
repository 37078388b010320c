data {
  int<lower=1> N;
  vector<lower=0>[N] time;
  vector[N] y;
}
parameters {
  real baseline;
  real amplitude;
  real<lower=0> rate;
  real<lower=0> sigma;
}
model {
  baseline ~ normal(0, 2);
  amplitude ~ normal(3, 2);
  rate ~ gamma(4, 4);
  sigma ~ exponential(1);
  y ~ normal(baseline + amplitude * exp(-rate * time), sigma);
}
