data { int N; int J; array[N] int first; array[N] int second; vector[N] margin; }
parameters { sum_to_zero_vector[J] quality; real<lower=0> spread; real<lower=0> sigma; }
model {
  spread ~ exponential(1);
  sigma ~ exponential(1);
  quality ~ normal(0, spread);  // weak spot
  target += log(spread);
  margin ~ normal(quality[first] - quality[second], sigma);
}
