data { int J; array[J] int shown; array[J] int clicked; }
parameters { real<lower=0> a; real<lower=0> b; vector<lower=0, upper=1>[J] rate; }
model {
  target += -2.5 * log(a + b);
  rate ~ beta(a, b);
  clicked ~ binomial(shown, rate);
}
