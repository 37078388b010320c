data { int N; array[N] int y; int sorted; }
parameters { vector[2] raw; real<lower=0, upper=1> w; }
transformed parameters {
  vector[2] log_rate = sorted ? [raw[1], raw[1] + exp(raw[2])]' : raw;
}
model {
  raw ~ normal(1, 1);
  w ~ beta(3, 3);
  for (n in 1:N)
    target += log_mix(w, poisson_log_lpmf(y[n] | log_rate[1]),  // weak spot
                      poisson_log_lpmf(y[n] | log_rate[2]));
}
