data { int N; vector[N] x; vector<lower=0>[N] gift; }
parameters { real a; real b; real<lower=0> sigma; }
model {
  a ~ normal(0, 20);
  b ~ normal(0, 5);
  sigma ~ cauchy(0, 5);
  for (n in 1:N) gift[n] ~ normal(a + b * x[n], sigma) T[0, ];  // weak spot
}
