data {
  int<lower=1> J;
  array[J] int<lower=0> cases;
  array[J] int<lower=0> deaths;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] risk = mu + tau * z;
}
model {
  mu ~ normal(-1, 2);
  tau ~ normal(0, 1);
  z ~ std_normal();
  deaths ~ binomial_logit(cases, risk);
}
