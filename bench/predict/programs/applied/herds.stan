data { int N; int J; array[N] int group; array[N] int size; array[N] int ill; int centred; }
parameters { real mu; real<lower=0> tau; vector[J] raw; }
transformed parameters {
  vector[J] herd;
  if (centred) herd = raw;
  else herd = mu + tau * raw;
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1.5);
  if (centred) raw ~ normal(mu, tau);
  else raw ~ std_normal();
  ill ~ binomial_logit(size, herd[group]);
}
