parameters { real mu; real<lower=0> tau; vector[J] z; }
transformed parameters { vector[J] log_rate = mu + tau * z; }
model {
  mu ~ normal(0, 3);
  tau ~ cauchy(0, 1);
  z ~ std_normal();
  y ~ poisson_log(log_rate[group]);
}
