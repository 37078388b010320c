data {
  int<lower=3> T;
  vector[T] y;
  vector[T] time;
}
transformed data {
  vector[T] angle = linspaced_vector(T, 1, T) * pi() / 3;
  vector[T] wave = sin(angle);
  vector[T] lagged_wave = cos(angle);
}
parameters {
  real level;
  real trend;
  real a;
  real b;
  real<lower=0> sigma;
}
model {
  level ~ normal(0, 10);
  trend ~ normal(0, 2);
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  sigma ~ inv_gamma(2, 1);
  y ~ normal(level + trend * time + a * wave + b * lagged_wave, sigma);
}
