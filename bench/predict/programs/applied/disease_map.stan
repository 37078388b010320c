data { int N; int E; array[E] int from; array[E] int to; vector[N] expected; array[N] int y; int anchored; }
parameters { real b0; real<lower=0> s; vector[N] phi; }
model {
  target += -0.5 * dot_self(phi[from] - phi[to]);
  if (anchored) sum(phi) ~ normal(0, 0.05 * N);
  b0 ~ normal(0, 5);
  s ~ normal(0, 1);
  y ~ poisson_log(log(expected) + b0 + s * phi);
}
