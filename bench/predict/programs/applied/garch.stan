data { int T; vector[T] y; }
parameters { real<lower=0> a0; real<lower=0, upper=1> a1; real<lower=0, upper=1 - a1> b1; }
model {
  vector[T] v;
  v[1] = variance(y);
  for (t in 2:T) v[t] = a0 + a1 * pow(y[t - 1], 2) + b1 * v[t - 1];
  y ~ normal(0, sqrt(v));
}
