data {
  int<lower=3> T;
  array[T] int<lower=0> y;
}
parameters {
  real start;
  real<lower=0> tau;
  vector[T] z;
}
transformed parameters {
  vector[T] steps = tau * z;
}
model {
  start ~ normal(0, 2);
  tau ~ normal(0, 0.3);
  z ~ std_normal();
  y ~ poisson_log(start + cumulative_sum(steps));
}
