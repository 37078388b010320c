data { int K; vector[K] y; }
parameters { vector[K] theta; }
model {
  theta ~ std_normal();
  y ~ normal(theta, 1);
}
generated quantities { real average = mean(theta); real largest = max(theta); }
