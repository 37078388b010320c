data { int N; int C; vector[N] x; array[N] int y; real prior_sd; }
parameters { real b; ordered[C - 1] cut; }
model {
  b ~ normal(0, 2);
  if (prior_sd > 0) cut ~ normal(0, prior_sd);
  for (n in 1:N) y[n] ~ ordered_logistic(b * x[n], cut);
}
