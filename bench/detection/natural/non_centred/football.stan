parameters {
  real base; real edge; real<lower=0> s_att; real<lower=0> s_def; vector[J] z_att; vector[J] z_def;
}
transformed parameters { vector[J] att = s_att * z_att; vector[J] def = s_def * z_def; }
model {
  base ~ normal(0, 1);
  edge ~ normal(0, 1);
  s_att ~ cauchy(0, 2.5);
  s_def ~ cauchy(0, 2.5);
  z_att ~ std_normal();
  z_def ~ std_normal();
  goals[, 1] ~ poisson_log(base + edge + att[home] - def[away]);
  goals[, 2] ~ poisson_log(base + att[away] - def[home]);
}
