data {
  int<lower=3> T;
  vector[T] y;
}
parameters {
  real mu;
  real<lower=-1, upper=1> phi;
  real<lower=-1, upper=1> theta;
  real<lower=0> sigma;
}
model {
  vector[T] shock;
  shock[1] = y[1] - mu;
  for (t in 2:T) {
    shock[t] = y[t] - mu - phi * y[t - 1] - theta * shock[t - 1];
  }
  mu ~ normal(0, 5);
  phi ~ normal(0, 1);
  theta ~ normal(0, 1);
  sigma ~ exponential(1);
  shock ~ normal(0, sigma);
}
