data { int N; vector[N] contrast; array[N] int trials; array[N] int correct; }
parameters { real threshold; real<lower=0> width; real<lower=0, upper=0.2> lapse; }
transformed parameters {
  vector[N] p = 0.5 + (0.5 - lapse) * inv_logit((contrast - threshold) / width);
}
model {
  threshold ~ normal(0, 3);
  width ~ gamma(2, 1);
  lapse ~ beta(2, 30);
  correct ~ binomial(trials, p);  // weak spot
}
