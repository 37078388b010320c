parameters { sum_to_zero_vector[J] z; real<lower=0> spread; real<lower=0> sigma; }
transformed parameters { vector[J] quality = spread * z; }
model {
  spread ~ exponential(1);
  sigma ~ exponential(1);
  z ~ std_normal();
  margin ~ normal(quality[first] - quality[second], sigma);
}
