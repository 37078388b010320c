data { int N; int J; array[N] int home; array[N] int away; array[N, 2] int goals; }
parameters { real base; real edge; real<lower=0> s_att; real<lower=0> s_def; vector[J] att; vector[J] def; }
model {
  base ~ normal(0, 1);
  edge ~ normal(0, 1);
  s_att ~ cauchy(0, 2.5);
  s_def ~ cauchy(0, 2.5);
  att ~ normal(0, s_att);
  def ~ normal(0, s_def);
  goals[, 1] ~ poisson_log(base + edge + att[home] - def[away]);
  goals[, 2] ~ poisson_log(base + att[away] - def[home]);
}
