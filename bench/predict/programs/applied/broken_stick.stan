data { int N; vector[N] x; vector[N] y; }
parameters { real a; real b1; real b2; real<lower=min(x), upper=max(x)> knot; real<lower=0> sigma; }
model {
  vector[N] mu;
  for (n in 1:N) mu[n] = a + (x[n] < knot ? b1 : b2) * (x[n] - knot);
  a ~ normal(0, 5);
  b1 ~ normal(0, 3);
  b2 ~ normal(0, 3);
  sigma ~ exponential(1);
  y ~ normal(mu, sigma);
}
