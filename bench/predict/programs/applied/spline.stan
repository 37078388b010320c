data { int N; int K; matrix[N, K] B; vector[N] y; }
parameters { real level; vector[K] step; real<lower=0> wiggle; real<lower=0> sigma; }
transformed parameters { vector[K] w = cumulative_sum(step) * wiggle; }
model {
  level ~ normal(0, 2);
  step ~ std_normal();
  wiggle ~ normal(0, 1);
  sigma ~ normal(0, 1);
  y ~ normal(level + B * w, sigma);
}
