functions {
  real censored_lpdf(vector t, vector event, real shape, vector eta) {
    return dot_product(event, log(shape) + (shape - 1) * log(t) + eta) - sum(exp(eta + shape * log(t)));
  }
}
data { int N; vector[N] t; vector[N] event; vector[N] treated; }
parameters { real b0; real b1; real<lower=0> shape; }
model {
  shape ~ gamma(2, 1);
  t ~ censored(event, shape, b0 + b1 * treated);
}
