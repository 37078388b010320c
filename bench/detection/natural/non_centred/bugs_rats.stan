parameters { real mu; vector[J] z; real<lower=0> prec_a; real<lower=0> prec_y; }
transformed parameters { vector[J] a = mu + inv_sqrt(prec_a) * z; }
model {
  mu ~ normal(0, 100);
  prec_a ~ gamma(0.001, 0.001);
  prec_y ~ gamma(0.001, 0.001);
  z ~ std_normal();
  y ~ normal(a[group], inv_sqrt(prec_y));
}
