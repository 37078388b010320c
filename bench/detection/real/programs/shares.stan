data { int K; vector[K] counts; }
parameters { simplex[K] share; }
model { target += dot_product(counts, log(share)); }
generated quantities {
  real total = sum(share);
  int next = categorical_rng(share);
  real log_odds = log(share[1] / share[2]);
}
