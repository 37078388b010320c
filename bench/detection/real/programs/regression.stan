data { int N, K; matrix[N, K] X; vector[N] y; }
parameters { vector[K] beta; real<lower=0> sigma; }
model {
  target += -log(sigma);
  y ~ normal_id_glm(X, 0, beta, sigma);
}
generated quantities {
  array[10] real y_rep = normal_rng(X[:10] * beta, sigma);
  vector[10] log_lik;
  for (n in 1:10) log_lik[n] = normal_lpdf(y[n] | X[n] * beta, sigma);
}
