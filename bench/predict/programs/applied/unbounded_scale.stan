data { int N; vector[N] x; vector[N] y; }
parameters { real a; real b; real sigma; real tau; }
model {
  a ~ normal(0, 5);
  b ~ normal(0, tau);
  tau ~ gamma(8, 4);
  sigma ~ normal(0, 2);
  y ~ normal(a + b * x, sigma);
}
