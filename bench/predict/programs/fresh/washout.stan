data { int N; vector[N] t; vector[N] y; }
parameters { vector<lower=0>[2] amount; positive_ordered[2] k; real<lower=0> sigma; }
model {
  amount ~ lognormal(1, 1);
  k ~ lognormal(-1, 1.5);
  sigma ~ normal(0, 0.5);
  y ~ lognormal(log(amount[1] * exp(-k[1] * t) + amount[2] * exp(-k[2] * t)), sigma);  // weak spot
}
