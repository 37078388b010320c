data { int N; vector[N] score; array[N] int admitted; }
parameters {
  real a;  // weak spot
  real b;  // weak spot
}
model {
  for (n in 1:N) admitted[n] ~ bernoulli_logit(a + b * score[n]);  // weak spot
}
