data { int N; vector[N] day; array[N] int cases; }
parameters { real<lower=0> final_size; real<lower=0> rate; real midpoint; }
model {
  final_size ~ lognormal(5, 2);
  rate ~ normal(0, 1);
  midpoint ~ normal(15, 15);
  cases ~ poisson(0.5 + final_size * inv_logit(rate * (day - midpoint)));
}
