parameters { real home; real<lower=0> tau; vector[J] z; real<lower=0> sigma; }
transformed parameters { vector[J] strength = tau * z; }
model {
  home ~ normal(0, 1);
  tau ~ normal(0, 2);
  z ~ std_normal();
  sigma ~ normal(0, 2);
  y ~ normal(home + strength[group] - strength[rival], sigma);
}
