data {
  int<lower=3> T;
  vector[T] y;
}
parameters {
  real alpha;
  real<lower=-1, upper=1> rho;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(0, 5);
  rho ~ normal(0, 0.5);
  sigma ~ normal(0, 2);
  y[2:T] ~ normal(alpha + rho * y[1:(T - 1)], sigma);
}
