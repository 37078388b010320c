data {
  int<lower=3> T;
  vector[T] y;
}
parameters {
  real mu;
  real<lower=0> omega;
  real<lower=0, upper=1> alpha;
}
model {
  vector[T - 1] volatility = sqrt(omega + alpha * square(y[1:(T - 1)] - mu));
  mu ~ normal(0, 2);
  omega ~ lognormal(0, 1);
  alpha ~ beta(2, 2);
  y[2:T] ~ normal(mu, volatility);
}
