functions {
  real hurdle_lognormal_lpdf(real y, real mu, real sigma, real hu) {
    if (y == 0) return bernoulli_logit_lpmf(1 | hu);
    return bernoulli_logit_lpmf(0 | hu) + lognormal_lpdf(y | mu, sigma);
  }
}
data { int N; vector[N] x; vector[N] Y; }
parameters { real a; real b; real hu; real<lower=0> sigma; }
model {
  target += normal_lpdf(a | 0, 5) + normal_lpdf(b | 0, 5) + logistic_lpdf(hu | 0, 1);
  target += student_t_lpdf(sigma | 3, 0, 2.5);
  for (n in 1:N) target += hurdle_lognormal_lpdf(Y[n] | a + b * x[n], sigma, hu);  // weak spot
}
