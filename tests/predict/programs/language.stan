/* Every construct of the language,
   in a program that stanc accepts. */
functions {
  real twice(real x);
  real twice(real x) { return 2 * x; }
  void shout(data array[,] real x, tuple(int, array[] vector) pair) { print("x = ", x); return; }
  real wide_lpdf(vector y, real s) { return normal_lupdf(y | 0, 10 * s); }
  void shrink_lp(vector b) { b ~ std_normal(); }
  real part(array[] real chunk, int first, int last, real mu) {
    return normal_lpdf(chunk | mu, 1);
  }
}
data {
  int<lower=1> N, K;
  array[N] real y;
  array[2, N] int<lower=0, upper=1> flags;
  matrix<upper=1e3>[N, K] X;
  tuple(real, array[2] int<lower=0>) pair;
  complex z;
  array[N %/% 2] real halves;
  vector[0] nothing;
}
transformed data {
  int half = N %/% 2 + N % 2;
  real big = 1_000.5e-1, small = .5;
  complex_vector[2] zs = [1 + 2i, 3.5i]';
  complex_row_vector[2] zr = zs';
  complex_matrix[2, 2] zm = zs * zr;
  array[3] int picks = {1, 2, 3};
  real first;
  int second;
  (first, second) = (pair.1, pair.2[1]);
  if (N < 0 || !(K >= 1) && N != K) reject("bad N: ", N);
  else if (N == 0) fatal_error("empty");
  else ;
}
parameters {
  real<offset=1, multiplier=2> mu;
  real<upper=10 * K, lower=-1> integral;
  real<lower=0> vectorial;
  vector[K] b;
  row_vector<multiplier=vectorial>[K] r;
  simplex[K] s;
  unit_vector[K] u;
  ordered[K] o;
  positive_ordered[K] p;
  sum_to_zero_vector[K] zero;
  sum_to_zero_matrix[K, K] zeros;
  corr_matrix[K] R;
  cov_matrix[K] S;
  cholesky_factor_corr[K] L;
  cholesky_factor_cov[N, K] M;
  row_stochastic_matrix[K, K] P;
  column_stochastic_matrix[K, K] Q;
  array[2] tuple(real<lower=0>, vector[K]) nested;
}
transformed parameters {
  real T = exp(mu);
  jacobian += mu;
  vector[K] solved = S \ b .* b ./ (b .^ 2);
  solved .*= b;
  solved ./= b;
  solved[1] -= -mu ^ -2;
  solved[2:] *= 2.;
  solved[:1] /= 2;
}
model {
  profile("priors") {
    mu ~ normal(0, 1) T[-3, ];
    vectorial ~ cauchy(0, 1) T[, 5];
    b ~ wide(vectorial);
    shrink_lp(solved);
    target += std_normal_lpdf(r) + std_normal_lupdf(o | ) - normal_lccdf(0 | 0, 1);
  }
  for (value in y) value ~ normal(N > 1 ? mu : -mu, 1);
  for (n in 1:N) {
    if (flags[1][n]) continue;
    flags[2, n] ~ bernoulli_logit(X[n, :] * b + X[, 1][n] + nested[1].2[1]);
  }
  {
    int i = 0;
    while (1) { i += 1; if (i > 2) break; }
  }
  target += reduce_sum(part, y, 1, mu);
  target += 0 * target();  // a comment; with { punctuation
}
generated quantities {
  real again = normal_rng(mu, twice(1));
}
