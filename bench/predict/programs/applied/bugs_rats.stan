// Translated from BUGS, with its priors on precisions
data { int N; int J; array[N] int group; vector[N] y; }
parameters { real mu; vector[J] a; real<lower=0> prec_a; real<lower=0> prec_y; }
model {
  mu ~ normal(0, 100);
  prec_a ~ gamma(0.001, 0.001);
  prec_y ~ gamma(0.001, 0.001);
  a ~ normal(mu, inv_sqrt(prec_a));
  y ~ normal(a[group], inv_sqrt(prec_y));
}
