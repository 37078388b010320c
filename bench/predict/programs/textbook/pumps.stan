data {
  int<lower=1> N;
  vector<lower=0>[N] hours;
  array[N] int<lower=0> failures;
}
parameters {
  real<lower=0> shape;
  real<lower=0> rate;
  vector<lower=0>[N] lambda;
}
model {
  shape ~ exponential(1);
  rate ~ gamma(2, 1);
  lambda ~ gamma(shape, rate);
  failures ~ poisson(lambda .* hours);
}
