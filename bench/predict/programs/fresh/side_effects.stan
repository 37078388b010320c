data { int N; int K; array[N] int grade; array[N] int drug; int D; }
parameters {
  matrix[K - 1, D] b;  // weak spot
}
model {
  for (n in 1:N) grade[n] ~ categorical_logit(append_row(0, b[, drug[n]]));  // weak spot
}
