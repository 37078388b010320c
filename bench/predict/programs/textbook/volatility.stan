data {
  int<lower=3> T;
  vector[T] y;
}
parameters {
  real mu;
  real<lower=0, upper=1> phi;
  real<lower=0> tau;
  vector[T] z;
}
transformed parameters {
  vector[T] jolt = tau * z;
}
model {
  vector[T] h = jolt;
  for (t in 2:T) {
    h[t] += phi * h[t - 1];
  }
  mu ~ normal(0, 2);
  phi ~ beta(5, 3);
  tau ~ normal(0, 0.5);
  z ~ std_normal();
  y ~ normal(0, exp((mu + h) / 2));
}
