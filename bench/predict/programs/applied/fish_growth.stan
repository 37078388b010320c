data { int N; vector[N] age; vector[N] len; }
parameters { real<lower=0> Linf; real<lower=0> k; real<lower=0> sigma; }
model {
  Linf ~ normal(0, 200);
  k ~ normal(0, 1);
  sigma ~ normal(0, 1);
  len ~ lognormal(log(Linf * (1 - exp(-k * age))), sigma);
}
