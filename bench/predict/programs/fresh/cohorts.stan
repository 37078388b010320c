data { int N; vector[N] age; vector[N] period; vector[N] born; vector[N] y; real prior_sd; }
transformed data {
  matrix[N, 3] X = append_col(age - mean(age), append_col(period - mean(period), born - mean(born)));
}
parameters { real a; vector[3] b; real<lower=0> sigma; }
model {
  a ~ normal(0, 10);
  b ~ normal(0, prior_sd);
  sigma ~ exponential(1);
  y ~ normal(a + X * b, sigma);  // weak spot
}
