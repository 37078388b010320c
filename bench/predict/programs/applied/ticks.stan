data { int N; vector[N] x; array[N] int y; }
parameters { real a; real b; real<lower=0> s; vector<multiplier=s>[N] extra; }
model {
  a ~ normal(0, 3);
  b ~ normal(0, 1);
  s ~ exponential(1);
  extra ~ normal(0, s);
  y ~ poisson_log(a + b * x + extra);
}
