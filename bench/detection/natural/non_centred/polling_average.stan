parameters { real start; vector[T - 1] z; real<lower=0> drift; }
transformed parameters { vector[T] support = start + append_row(0, cumulative_sum(drift * z)); }
model {
  start ~ normal(0, 1);
  drift ~ normal(0, 0.2);
  z ~ std_normal();
  yes ~ binomial_logit(asked, support[week]);
}
