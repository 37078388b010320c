data { int N; vector[N] y; vector[2] guess; real prior_sd; }
parameters { array[2] real mu; real<lower=0> sigma; real<lower=0, upper=1> p; }
model {
  mu ~ normal(guess, prior_sd);
  sigma ~ lognormal(-0.5, 0.5);
  p ~ beta(4, 4);
  for (n in 1:N)
    target += log_sum_exp(log(p) + normal_lpdf(y[n] | mu[1], sigma),
                          log1m(p) + normal_lpdf(y[n] | mu[2], sigma));
}
