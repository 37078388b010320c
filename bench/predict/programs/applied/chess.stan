data { int N; int J; array[N] int white; array[N] int black; array[N] int won; real prior_sd; }
parameters { vector[J] rating; real first_move; }
model {
  if (prior_sd > 0) rating ~ normal(0, prior_sd);
  first_move ~ normal(0, 1);
  won ~ bernoulli_logit(first_move + rating[white] - rating[black]);
}
