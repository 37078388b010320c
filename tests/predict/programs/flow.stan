// Control flow, indexing and built-in functions, where a slip would change the density.
functions {
  real half(real x) { return x / 2; }
  real half(vector x) { return sum(x) / 2; }
  int factorial(int n) { if (n <= 1) return 1; return n * factorial(n - 1); }
  void shrink_lp(real x) { x ~ normal(0, half(3)); }
  real coin_lpmf(int y, real odds) { return y * odds - log1p_exp(odds); }
  real part(array[] int chunk, int first, int last, real a) { return a * (sum(chunk) + last); }
}
data { int K; vector[K] v; array[K] int counts; }
transformed data {
  tuple(real, vector[K]) pair = (-7 %/% 2 + -7 % 2 + 1e0_1, reverse(v));
  real first;
  vector[K] second;
  (first, second) = pair;
  matrix[K, 2] X = append_col(v, second);
  array[2] int ends = {K, 1};
}
parameters { real a; real<lower=0> s; vector[K] b; matrix[K, 2] B; }
transformed parameters {
  array[2] vector[K] copies = {b, b};
  copies[2][1] = a;
  copies[1, 2:] *= s;
}
model {
  vector[K] c = b;
  int i = 0;
  while (1) { i += 1; if (i == 2) continue; if (i > K) break; c[i] += factorial(i) * a; }
  c[ends] = b[:2];
  for (element in B) { i += 1; target += sin(element * i); }
  if (a > 0) { c[2] = s; target += a ^ 3; } else if (s > 1 || a < -0.5) target += -abs(b[1]);
  shrink_lp(half(c) + first);
  1 ~ coin(a < b[1] ? s : fmax(a, b[2]));
  v ~ normal(a, s) T[-3, 4];
  s ~ lognormal(a, 2) T[, 9];
  counts ~ ordered_probit(b, [-1, s]');
  target += reduce_sum(part, counts, 1, a) - dot_self(copies[1] - 2 * copies[2]);
  target += v' * B * (X' * b) + sum(B[ends, {2, 2}]) + sum(to_matrix(to_vector(B), 2, K)[1]);
  target += dot_product(softmax(b), cumulative_sum(c)) + sd(b) + max(b) + prod(tail(c, 2));
  target += sum(rows_dot_product(X, diag_pre_multiply(b, B)) .* v) + Phi(a) + tanh(a) * lgamma(s);
  target += sum(rep_matrix(b, 2) .* X) + sum(quad_form_diag(crossprod(B), head(b, 2))[1]);
}
