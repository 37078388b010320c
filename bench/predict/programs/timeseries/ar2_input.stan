data {
  int<lower=3> T;
  vector[T] y;
  vector[T] x;
}
parameters {
  real c;
  vector[2] phi;
  real gain;
  real<lower=0> sigma;
}
model {
  c ~ normal(0, 5);
  phi ~ normal(0, 1);
  gain ~ normal(0, 2);
  sigma ~ cauchy(0, 1);
  for (t in 3:T) {
    y[t] ~ normal(c + phi[1] * y[t - 1] + phi[2] * y[t - 2] + gain * x[t], sigma);
  }
}
