parameters { real first; vector[T - 1] z; real<lower=0> s_state; real<lower=0> s_obs; }
transformed parameters { vector[T] state = cumulative_sum(append_row(first, s_state * z)); }
model {
  first ~ normal(y[1], 5);
  z ~ std_normal();
  s_state ~ student_t(3, 0, 2);
  s_obs ~ student_t(3, 0, 2);
  y ~ normal(state, s_obs);
}
