data { int N, K, is_ordered; vector[N] y; }
parameters { vector[is_ordered ? 0 : K] mu; ordered[is_ordered ? K : 0] sorted_mu; }
model {
  vector[K] centre = append_row(mu, sorted_mu);
  centre ~ normal(0, 5);
  for (n in 1:N) target += log_sum_exp(-square(y[n] - centre) / 2);
}
