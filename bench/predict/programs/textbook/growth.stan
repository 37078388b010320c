data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  vector[N] x;
  vector[N] y;
}
parameters {
  real alpha;
  real beta;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L;
  matrix[2, J] raw;
  real<lower=0> sigma;
}
model {
  matrix[J, 2] u = (diag_pre_multiply(tau, L) * raw)';
  alpha ~ normal(0, 5);
  beta ~ normal(0, 5);
  tau ~ exponential(2);
  L ~ lkj_corr_cholesky(2);
  to_vector(raw) ~ std_normal();
  sigma ~ exponential(1);
  y ~ normal(alpha + u[group, 1] + (beta + u[group, 2]) .* x, sigma);
}
