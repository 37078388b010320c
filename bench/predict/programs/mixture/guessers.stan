data {
  int<lower=1> N;
  int<lower=1> questions;
  array[N] int<lower=0> correct;
}
transformed data {
  real guess = 0.25;
}
parameters {
  real ability;
  real<lower=0, upper=1> weight;
}
model {
  real chance = inv_logit(ability);
  ability ~ normal(1.5, 1);
  weight ~ beta(2, 2);
  for (n in 1:N) {
    target += log_mix(weight, binomial_lpmf(correct[n] | questions, guess), binomial_lpmf(correct[n] | questions, chance));
  }
}
