data { int N; int C; vector[N] x; array[N] int choice; real prior_sd; }
parameters { vector[C] a; vector[C] b; }
model {
  a ~ normal(0, prior_sd);
  b ~ normal(0, prior_sd);
  for (n in 1:N) choice[n] ~ categorical_logit(a + b * x[n]);
}
