data {
  int<lower=1> N;
  int<lower=1> K;
  vector[N] y;
}
parameters {
  simplex[K] share;
  ordered[K] centre;
  vector<lower=0>[K] width;
}
model {
  vector[K] log_share = log(share);
  centre ~ normal(0, 10);
  width ~ lognormal(0, 0.3);
  share ~ dirichlet(rep_vector(5, K));
  for (n in 1:N) {
    vector[K] terms = log_share;
    for (k in 1:K) {
      terms[k] += normal_lpdf(y[n] | centre[k], width[k]);
    }
    target += log_sum_exp(terms);
  }
}
