data { int M; int occasions; array[M] int captures; }
parameters { real<lower=0, upper=1> present; real mean_p; real<lower=0> sd_p; vector[M] z; }
model {
  vector[M] logit_p = mean_p + sd_p * z;
  mean_p ~ normal(0, 1.5);
  sd_p ~ normal(0, 1);
  z ~ std_normal();
  for (i in 1:M) {
    real lp = log(present) + binomial_logit_lpmf(captures[i] | occasions, logit_p[i]);
    if (captures[i] > 0) target += lp;  // weak spot
    else target += log_sum_exp(lp, log1m(present));  // weak spot
  }
}
