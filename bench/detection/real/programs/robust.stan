data { int N; vector[N] y; }
parameters { real mu; real<lower=0> sigma; }
model {
  target += -log(sigma);
  y ~ student_t(4, mu, sigma);
}
generated quantities { real y_rep = student_t_rng(4, mu, sigma); }
