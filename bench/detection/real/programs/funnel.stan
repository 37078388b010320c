data { int K; real spread; }
parameters { real log_scale; vector[K] effect; }
model {
  log_scale ~ normal(0, spread);
  effect ~ normal(0, exp(log_scale));
}
