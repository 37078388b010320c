data { int N; vector[N] measured; vector[N] y; real known; }
parameters { vector[N] actual; real a; real b; real<lower=0> noise; real<lower=0> sigma; }
model {
  actual ~ normal(0, 1);
  noise ~ normal(0.4, known);
  measured ~ normal(actual, noise);  // weak spot
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  sigma ~ lognormal(0, 0.4);
  y ~ normal(a + b * actual, sigma);  // weak spot
}
