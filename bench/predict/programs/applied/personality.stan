data { int N; int I; matrix[N, I] Y; real sign_hint; }
parameters { vector[I] loading; vector<lower=0>[I] psi; vector[N] eta; }
model {
  eta ~ std_normal();
  loading ~ normal(sign_hint, 0.7);
  psi ~ gamma(6, 8);
  for (i in 1:I) col(Y, i) ~ normal(loading[i] * eta, psi[i]);
}
