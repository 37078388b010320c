data { int N; array[N] int y; vector[N] exposure; }
parameters { vector<lower=0>[N] rate; }
model {
  rate ~ gamma(2, 1);
  y ~ poisson(rate .* exposure);
}
generated quantities {
  array[N] int y_rep = poisson_rng(rate .* exposure);
  array[N] int is_extreme;
  for (n in 1:N) is_extreme[n] = gamma_cdf(rate[n] | 2 + y[n], 1 + exposure[n]) > 0.999;
}
