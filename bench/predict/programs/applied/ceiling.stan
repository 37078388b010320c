data { int N; vector[N] x; vector[N] y; real top; }
parameters { real a; real b; real<lower=0> sigma; }
model {
  a ~ normal(0, 10);
  b ~ normal(0, 10);
  sigma ~ exponential(0.5);
  for (n in 1:N) {
    if (y[n] < top) y[n] ~ normal(a + b * x[n], sigma);
    else target += normal_lccdf(top | a + b * x[n], sigma);
  }
}
