data { int N; matrix[N, 2] X; array[N] int y; real precision; }
parameters { vector[2] beta; }
model {
  target += -precision * dot_self(beta) / 2;
  y ~ bernoulli_logit_glm(X, 0, beta);
}
generated quantities { array[5] int y_rep = bernoulli_logit_rng(X[:5] * beta); }
