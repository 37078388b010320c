data { int N; vector[N] t; vector[N] y; real prior_sd; }
parameters { real a; real b; real<lower=0> freq; real<lower=0> sigma; }
model {
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  freq ~ lognormal(0, prior_sd);
  sigma ~ exponential(1);
  y ~ normal(a * sin(freq * t) + b * cos(freq * t), sigma);
}
