data { int N; vector[N] t; vector[N] conc; real dose; real prior_sd; }
parameters { real log_ka; real log_ke; real log_V; real<lower=0> sigma; }
transformed parameters { real ka = exp(log_ka); real ke = exp(log_ke); }
model {
  vector[N] pred = dose / exp(log_V) * ka / (ka - ke) * (exp(-ke * t) - exp(-ka * t));
  log_ka ~ normal(0.3, prior_sd);
  log_ke ~ normal(-1.6, prior_sd);
  log_V ~ normal(1, 2);
  sigma ~ normal(0, 1);
  conc ~ normal(pred, sigma);
}
