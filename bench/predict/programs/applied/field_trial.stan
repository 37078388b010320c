data { int N; int A; int B; array[N] int variety; array[N] int plot; vector[N] yield; real prior_sd; }
parameters { vector[A] v; vector[B] p; real<lower=0> sigma; }
model {
  v ~ normal(0, prior_sd);
  p ~ normal(0, prior_sd);
  sigma ~ exponential(1);
  yield ~ normal(v[variety] + p[plot], sigma);
}
