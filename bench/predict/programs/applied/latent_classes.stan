data { int N; int I; array[N, I] int y; vector[2] lean; }
parameters { simplex[2] share; array[2, I] real<lower=0, upper=1> p; }
model {
  share ~ dirichlet([4, 4]');
  for (k in 1:2) p[k] ~ beta(lean[k], lean[3 - k]);
  for (n in 1:N) {
    vector[2] lp = log(share);
    for (k in 1:2) lp[k] += bernoulli_lpmf(y[n] | p[k]);
    target += log_sum_exp(lp);
  }
}
