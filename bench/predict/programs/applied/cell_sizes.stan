data { int N; int K; vector[N] y; }
parameters { simplex[K] w; ordered[K] mu; vector<lower=0>[K] s; }
model {
  mu ~ normal(0, 10);
  s ~ cauchy(0, 2);
  for (n in 1:N) {
    array[K] real part;
    for (k in 1:K) part[k] = log(w[k]) + normal_lpdf(y[n] | mu[k], s[k]);
    target += log_sum_exp(part);
  }
}
