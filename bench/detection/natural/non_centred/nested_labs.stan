parameters { real mu; vector[L] z_lab; vector[J] z_batch; vector<lower=0>[3] s; }
transformed parameters {
  vector[L] of_lab = mu + s[1] * z_lab;
  vector[J] of_batch = of_lab[lab] + s[2] * z_batch;
}
model {
  mu ~ normal(0, 5);
  s ~ normal(0, 2);
  z_lab ~ std_normal();
  z_batch ~ std_normal();
  y ~ normal(of_batch[group], s[3]);
}
