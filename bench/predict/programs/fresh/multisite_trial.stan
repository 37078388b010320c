functions {
  vector scale_effects(vector z, real s) { return s * z; }
}
data { int N; int J; array[N] int group; vector[N] arm; array[N] int cured; int prior_only; }
parameters {
  real Intercept;
  real b;
  real<lower=0> sd_1;
  vector[J] z_1;
}
transformed parameters {
  vector[J] r_1 = scale_effects(z_1, sd_1);
  real lprior = normal_lpdf(b | 0, 2) + student_t_lpdf(Intercept | 3, 0, 2.5);
  lprior += student_t_lpdf(sd_1 | 3, 0, 2.5) - student_t_lccdf(0 | 3, 0, 2.5);  // weak spot
}
model {
  if (!prior_only) {
    vector[N] mu = Intercept + b * arm;
    for (n in 1:N) mu[n] += r_1[group[n]];
    target += bernoulli_logit_lpmf(cured | mu);  // weak spot
  }
  target += lprior + std_normal_lpdf(z_1);
}
