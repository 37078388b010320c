data { int T; vector[T] y; }
parameters { vector[T] state; real<lower=0> s_state; real<lower=0> s_obs; }
model {
  state[1] ~ normal(y[1], 5);
  for (t in 2:T) state[t] ~ normal(state[t - 1], s_state);
  s_state ~ student_t(3, 0, 2);
  s_obs ~ student_t(3, 0, 2);
  y ~ normal(state, s_obs);
}
