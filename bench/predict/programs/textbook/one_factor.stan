data {
  int<lower=1> N;
  vector[N] first;
  vector[N] second;
  vector[N] third;
}
parameters {
  vector[N] score;
  vector<lower=0>[3] loading;
  real<lower=0> sigma;
}
model {
  score ~ normal(0, 1);
  loading ~ lognormal(0, 0.5);
  sigma ~ lognormal(0, 0.5);
  first ~ normal(loading[1] * score, sigma);
  second ~ normal(loading[2] * score, sigma);
  third ~ normal(loading[3] * score, sigma);
}
