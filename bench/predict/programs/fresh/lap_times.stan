data { int N; int D; int C; array[N] int driver; array[N] int circuit; vector[N] time; int anchor; }
parameters { vector[D] pace; vector[C] len; real<lower=0> sigma; }
model {
  if (anchor == 1) pace[1] ~ normal(0, 0.1);
  sigma ~ exponential(2);
  time ~ lognormal(len[circuit] - pace[driver], sigma);  // weak spot
}
