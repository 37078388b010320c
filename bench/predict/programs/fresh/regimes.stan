data { int T; vector[T] y; vector[2] centre; }
parameters { vector[2] mu; vector<lower=0, upper=1>[2] stay; real<lower=0> sigma; }
model {
  vector[2] forward = rep_vector(log(0.5), 2);
  mu ~ normal(centre, 1);
  stay ~ beta(6, 2);
  sigma ~ lognormal(-0.5, 0.4);
  for (t in 1:T) {
    vector[2] last = forward;
    for (k in 1:2)
      forward[k] = log_sum_exp(last[k] + log(stay[k]), last[3 - k] + log1m(stay[3 - k]))  // weak spot
                   + normal_lpdf(y[t] | mu[k], sigma);
  }
  target += log_sum_exp(forward);  // weak spot
}
