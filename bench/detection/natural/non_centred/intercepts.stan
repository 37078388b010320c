parameters { real mu; real<lower=0> tau; vector[J] z; real beta; real<lower=0> sigma; }
transformed parameters { vector[J] alpha = mu + tau * z; }
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 2);
  z ~ std_normal();
  beta ~ normal(0, 5);
  sigma ~ exponential(1);
  y ~ normal(alpha[group] + beta * x, sigma);
}
