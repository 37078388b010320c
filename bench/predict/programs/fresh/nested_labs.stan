data { int N; int J; int L; array[N] int group; array[J] int lab; vector[N] y; }
parameters { real mu; vector[L] of_lab; vector[J] of_batch; vector<lower=0>[3] s; }
model {
  mu ~ normal(0, 5);
  s ~ normal(0, 2);
  of_lab ~ normal(mu, s[1]);  // weak spot
  of_batch ~ normal(of_lab[lab], s[2]);  // weak spot
  y ~ normal(of_batch[group], s[3]);
}
