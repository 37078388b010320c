data {
  int<lower=1> J;
  array[J] int<lower=0> tries;
  array[J] int<lower=0> hits;
}
parameters {
  real<lower=0, upper=1> phi;
  real<lower=0> kappa;
  vector<lower=0, upper=1>[J] skill;
}
model {
  phi ~ beta(2, 2);
  kappa ~ gamma(2, 0.1);
  skill ~ beta(phi * kappa, (1 - phi) * kappa);
  hits ~ binomial(tries, skill);
}
