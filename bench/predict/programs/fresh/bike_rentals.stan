data { int N; int K; matrix[N, K] season; vector[N] temp; array[N] int rides; }
parameters {
  real alpha;
  vector[K] b_season;
  real b_temp;
}
model {
  b_temp ~ normal(0, 1);
  rides ~ poisson_log(alpha + season * b_season + b_temp * temp);  // weak spot
}
