data { int T; vector[T] spend; vector[T] sales; }
parameters { real base; real<lower=0> lift; real<lower=0, upper=1> carry; real<lower=0> sigma; }
transformed parameters {
  vector[T] stock = spend;
  for (t in 2:T) stock[t] += carry * stock[t - 1];
}
model {
  base ~ normal(0, 10);
  lift ~ normal(0, 2);
  carry ~ beta(2, 2);
  sigma ~ normal(0, 1);
  sales ~ normal(base + lift * stock, sigma);  // weak spot
}
