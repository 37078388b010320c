data { int T; vector[T] y; }
parameters { vector[T] level; }
model {
  level[1] ~ std_normal();
  level[2:] ~ normal(level[:T - 1], 1);
  y ~ normal(level, 1);
}
generated quantities { real forecast = normal_rng(level[T], sqrt(2)); }
