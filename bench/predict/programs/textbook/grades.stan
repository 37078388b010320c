data {
  int<lower=1> N;
  vector[N] x;
  array[N] int<lower=1, upper=4> y;
}
parameters {
  real beta;
  ordered[3] cuts;
}
model {
  beta ~ normal(0, 2);
  cuts ~ normal(0, 3);
  y ~ ordered_logistic(beta * x, cuts);
}
