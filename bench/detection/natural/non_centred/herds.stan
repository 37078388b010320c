parameters { real mu; real<lower=0> tau; vector[J] z; }
transformed parameters { vector[J] herd = mu + tau * z; }
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1.5);
  z ~ std_normal();
  ill ~ binomial_logit(size, herd[group]);
}
