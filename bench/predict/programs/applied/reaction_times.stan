data { int N; int J; array[N] int group; vector[N] x; vector[N] y; }
parameters { vector[2] mean_effect; vector<lower=0>[2] s; real<lower=-1, upper=1> r; matrix[J, 2] u; real<lower=0> sigma; }
model {
  mean_effect ~ normal(0, 5);
  s ~ normal(0, 2);
  sigma ~ exponential(1);
  u[, 1] ~ normal(mean_effect[1], s[1]);
  u[, 2] ~ normal(mean_effect[2] + r * s[2] / s[1] * (u[, 1] - mean_effect[1]), s[2] * sqrt(1 - r ^ 2));
  y ~ normal(u[group, 1] + u[group, 2] .* x, sigma);
}
