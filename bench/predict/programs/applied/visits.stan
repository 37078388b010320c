data { int N; vector[N] x; array[N] int y; }
parameters { real a; real b; real<lower=0> phi; }
model {
  a ~ normal(0, 5);
  b ~ normal(0, 2);
  phi ~ cauchy(0, 5);
  y ~ neg_binomial_2_log(a + b * x, phi);
}
