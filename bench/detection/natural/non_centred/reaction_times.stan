parameters {
  vector[2] mean_effect; vector<lower=0>[2] s; real<lower=-1, upper=1> r; matrix[J, 2] z;
  real<lower=0> sigma;
}
transformed parameters {
  matrix[J, 2] u = append_col(mean_effect[1] + s[1] * z[, 1],
                              mean_effect[2] + s[2] * (r * z[, 1] + sqrt(1 - r ^ 2) * z[, 2]));
}
model {
  mean_effect ~ normal(0, 5);
  s ~ normal(0, 2);
  sigma ~ exponential(1);
  to_vector(z) ~ std_normal();
  y ~ normal(u[group, 1] + u[group, 2] .* x, sigma);
}
