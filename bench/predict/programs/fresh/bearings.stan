data { int N; int J; array[N] int group; vector[N] hours; array[N] int broke; }
parameters { real base; real<lower=0> k; vector<lower=0>[J] frailty; }
model {
  base ~ normal(0, 2);
  k ~ exponential(0.1);
  frailty ~ gamma(k, k);  // weak spot
  for (n in 1:N) {
    real rate = exp(base) * frailty[group[n]];
    target += broke[n] ? exponential_lpdf(hours[n] | rate) : exponential_lccdf(hours[n] | rate);
  }
}
