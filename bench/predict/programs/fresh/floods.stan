functions {
  real gev_lpdf(vector y, real mu, real sigma, real xi) {
    vector[rows(y)] t = log1p(xi * (y - mu) / sigma);
    return -rows(y) * log(sigma) - (1 + 1 / xi) * sum(t) - sum(exp(-t / xi));
  }
}
data { int N; vector[N] peak; }
parameters { real mu; real<lower=0> sigma; real<lower=-0.5, upper=0.5> xi; }
model {
  mu ~ normal(0, 10);
  sigma ~ normal(0, 5);
  xi ~ normal(0, 0.2);
  peak ~ gev(mu, sigma, xi);  // weak spot
}
