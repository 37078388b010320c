data { int N, K; matrix[N, K] X; vector[N] y; real prior_sd; }
parameters { vector[K] beta; }
model {
  beta ~ normal(0, prior_sd);
  y ~ normal_id_glm(X, 0, beta, 1);
}
generated quantities { real fitted = X[1] * beta; }
