data { int N; vector[N] x; vector[N] m; vector[N] y; int see_mediator; }
parameters { real a; real b; real<lower=0> s_m; real<lower=0> s_y; }
model {
  a ~ normal(0, 3);
  b ~ normal(0, 3);
  s_m ~ lognormal(0, 0.5);
  s_y ~ lognormal(0, 0.5);
  if (see_mediator) m ~ normal(a * x, s_m);
  y ~ normal(a * b * x, s_y);
}
