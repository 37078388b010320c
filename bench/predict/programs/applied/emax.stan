functions {
  real response(real dose, real e0, real top, real ed50, real hill) {
    return e0 + top * dose ^ hill / (ed50 ^ hill + dose ^ hill);
  }
}
data { int N; vector[N] dose; vector[N] y; }
parameters { real e0; real top; real<lower=0> ed50; real<lower=0> hill; real<lower=0> sigma; }
model {
  vector[N] mu;
  for (n in 1:N) mu[n] = response(dose[n], e0, top, ed50, hill);
  e0 ~ normal(0, 10);
  top ~ normal(0, 20);
  ed50 ~ lognormal(1, 1.5);
  hill ~ lognormal(0, 0.3);
  sigma ~ exponential(1);
  y ~ normal(mu, sigma);
}
