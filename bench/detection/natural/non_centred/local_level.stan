parameters { real first; vector[T - 1] z; real<lower=0> tau; real<lower=0> sigma; }
transformed parameters { vector[T] level = cumulative_sum(append_row(first, tau * z)); }
model {
  first ~ normal(0, 5);
  z ~ std_normal();
  tau ~ lognormal(0, 0.5);
  sigma ~ lognormal(0, 0.3);
  y ~ normal(level, sigma);
}
