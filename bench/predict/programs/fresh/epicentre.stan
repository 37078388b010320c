data { int N; matrix[N, 2] station; vector[N] delay; }
parameters { row_vector[2] place; real<lower=0> sigma; }
model {
  place ~ normal(0, 5);
  sigma ~ lognormal(-1.5, 0.5);
  for (n in 1:N) delay[n] ~ normal(distance(station[n], place), sigma);  // weak spot
}
