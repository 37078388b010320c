data { int N; matrix[3, 3] scatter; }
parameters { cov_matrix[3] Sigma; }
model { Sigma ~ inv_wishart(N, scatter); }
generated quantities { matrix[3, 3] Omega = quad_form_diag(Sigma, inv_sqrt(diagonal(Sigma))); }
