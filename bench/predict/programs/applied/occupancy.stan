data { int N; int visits; array[N] int seen; vector[N] x; real prior_sd; }
parameters { real a; real b; real logit_p; }
model {
  vector[N] psi = a + b * x;
  [a, b, logit_p] ~ normal(0, prior_sd);
  for (n in 1:N) {
    real present = log_inv_logit(psi[n]) + binomial_logit_lpmf(seen[n] | visits, logit_p);
    target += seen[n] > 0 ? present : log_sum_exp(present, log1m_inv_logit(psi[n]));
  }
}
