data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  vector[N] x;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real alpha;
  real beta;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] region = tau * z;
}
model {
  alpha ~ normal(0, 2);
  beta ~ normal(0, 2);
  tau ~ student_t(4, 0, 1);
  z ~ std_normal();
  y ~ bernoulli_logit(alpha + region[group] + beta * x);
}
