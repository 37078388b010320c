data { int N; vector[N] Y; int N_1; array[N] int J_1; vector[N] Z_1_1; int prior_only; }
parameters { real Intercept; real<lower=0> sigma; vector<lower=0>[1] sd_1; array[1] vector[N_1] z_1; }
transformed parameters {
  vector[N_1] r_1_1 = sd_1[1] * z_1[1];
  real lprior = student_t_lpdf(Intercept | 3, 0, 2.5) + student_t_lpdf(sigma | 3, 0, 2.5);
  lprior += student_t_lpdf(sd_1 | 3, 0, 2.5);
}
model {
  if (!prior_only) {
    vector[N] mu = rep_vector(0.0, N);
    mu += Intercept;
    for (n in 1:N) mu[n] += r_1_1[J_1[n]] * Z_1_1[n];
    target += normal_lpdf(Y | mu, sigma);
  }
  target += lprior;
  target += std_normal_lpdf(z_1[1]);
}
