data { int tested; int positive; int controls; int negative; int patients; int caught; }
parameters { real<lower=0, upper=1> prev; real<lower=0, upper=1> sens; real<lower=0, upper=1> spec; }
model {
  positive ~ binomial(tested, prev * sens + (1 - prev) * (1 - spec));
  negative ~ binomial(controls, spec);
  caught ~ binomial(patients, sens);
}
