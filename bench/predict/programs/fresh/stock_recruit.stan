data { int N; vector[N] spawners; vector[N] recruits; }
parameters {
  real log_a;
  real log_b;  // weak spot
  real<lower=0> sigma;
}
model {
  log_a ~ normal(1, 2);
  sigma ~ normal(0, 1);
  log(recruits) ~ normal(log_a + log(spawners) - log1p(exp(log_b) * spawners), sigma);  // weak spot
}
