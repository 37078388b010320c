data { int N; int K; array[N] int Y; matrix[N, K] X; }
parameters { real Intercept; vector[K] b; }
model {
  target += student_t_lpdf(Intercept | 3, 0, 2.5);
  target += bernoulli_logit_glm_lpmf(Y | X, Intercept, b);
}
