data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  int<lower=1> L;
  array[N] int<lower=1, upper=L> question;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real ease;
  vector[J] ability;
  vector[L] difficulty;
}
model {
  ease ~ normal(0, 2);
  ability ~ normal(0, 1);
  difficulty ~ normal(0, 1.5);
  y ~ bernoulli_logit(ease + ability[group] - difficulty[question]);
}
