data { int N; vector[N] y; int bounded; }
parameters { real<lower=(bounded ? max(y) : 0)> top; }
model {
  top ~ lognormal(1, 2);
  y ~ uniform(0, top);
}
