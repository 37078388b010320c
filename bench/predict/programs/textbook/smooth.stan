data {
  int<lower=1> N;
  vector[N] x;
  vector[N] y;
}
transformed data {
  array[N] real points = to_array_1d(x);
  vector[N] zeros = rep_vector(0, N);
}
parameters {
  real<lower=0> amplitude;
  real<lower=0> span;
  real<lower=0> sigma;
}
model {
  matrix[N, N] kernel = add_diag(gp_exp_quad_cov(points, amplitude, span), square(sigma));
  amplitude ~ normal(0, 2);
  span ~ inv_gamma(5, 5);
  sigma ~ lognormal(-1, 0.5);
  y ~ multi_normal_cholesky(zeros, cholesky_decompose(kernel));
}
