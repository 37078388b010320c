functions {
  vector gompertz(vector t, real limit, real lag, real speed) {
    return limit * exp(-lag * exp(-speed * t));
  }
}
data { int N; vector[N] t; vector[N] volume; }
parameters { real<lower=0> limit; real<lower=0> lag; real<lower=0> speed; real<lower=0> sigma; }
model {
  limit ~ cauchy(0, 25);
  lag ~ normal(0, 10);
  speed ~ normal(0, 1);
  sigma ~ exponential(1);
  volume ~ normal(gompertz(t, limit, lag, speed), sigma);  // weak spot
}
