// In the style that brms generates, with its flat priors on the slopes
data { int N; int K; vector[N] Y; matrix[N, K] X; int prior_only; }
transformed data {
  matrix[N, K - 1] Xc;
  for (i in 2:K) Xc[, i - 1] = X[, i] - mean(X[, i]);
}
parameters { vector[K - 1] b; real Intercept; real<lower=0> sigma; }
transformed parameters {
  real lprior = 0;
  lprior += student_t_lpdf(Intercept | 3, 2, 2.5);
  lprior += student_t_lpdf(sigma | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
}
model {
  if (!prior_only) target += normal_id_glm_lpdf(Y | Xc, Intercept, b, sigma);
  target += lprior;
}
