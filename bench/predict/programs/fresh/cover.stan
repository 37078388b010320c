data { int N; matrix[N, 2] X; vector<lower=0, upper=1>[N] share; }
parameters { real a; vector[2] b; real<lower=0> phi; }
model {
  vector[N] mu = inv_logit(a + X * b);
  a ~ normal(0, 100);
  b ~ normal(0, 100);
  phi ~ gamma(2, 0.1);
  share ~ beta(mu * phi, (1 - mu) * phi);  // weak spot
}
