data { int T; int N; array[N] int week; array[N] int asked; array[N] int yes; int centred; }
parameters { real start; vector[T - 1] move; real<lower=0> drift; }
transformed parameters {
  vector[T] support = start + append_row(0, cumulative_sum(centred ? move : drift * move));
}
model {
  start ~ normal(0, 1);
  drift ~ normal(0, 0.2);
  move ~ normal(0, centred ? drift : 1.0);  // weak spot
  yes ~ binomial_logit(asked, support[week]);  // weak spot
}
