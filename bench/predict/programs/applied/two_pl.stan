data { int I; int P; array[P, I] int y; real prior_sd; }
parameters { vector[P] theta; vector[I] a; vector[I] d; }
model {
  theta ~ std_normal();
  a ~ normal(1, prior_sd);
  d ~ normal(0, 2);
  for (p in 1:P) y[p] ~ bernoulli_logit(a * theta[p] - d);
}
