// Every constrained type, and the densities of vectors and matrices.
data { int K; vector[K] v; array[K] int counts; }
parameters {
  real<upper=2> below;
  real<lower=below, upper=3> between;
  vector<offset=v, multiplier=between - below>[K] shifted;
  array[2] simplex[K] s;
  unit_vector[K] u;
  positive_ordered[K] p;
  sum_to_zero_vector[K] zero;
  sum_to_zero_matrix[K, 4] zeros;
  row_stochastic_matrix[2, K] P;
  column_stochastic_matrix[K, 2] Q;
  cholesky_factor_corr[K] L;
  corr_matrix[K] R;
  cholesky_factor_cov[K] M;
  cov_matrix[K] S;
}
model {
  shifted ~ multi_normal(u + zero, S);
  v ~ multi_normal_cholesky(zeros[, 2], M);
  p ~ multi_normal_prec(zeros[, 4], R);
  s[1] ~ dirichlet(p);
  counts ~ multinomial(s[2]);
  counts ~ categorical(Q[, 2]);
  target += P[2] * v;
  L ~ lkj_corr_cholesky(2.5);
  R ~ lkj_corr(3);
  S ~ inv_wishart(6, R);
  S ~ wishart(5, R);
}
