data { int N; int K; matrix[N, K] X; vector[N] y; real tail; }
parameters { vector[K] z; vector<lower=0>[K] lambda; real<lower=0> tau; real<lower=0> sigma; }
transformed parameters { vector[K] beta = z .* lambda * tau; }
model {
  z ~ std_normal();
  lambda ~ student_t(tail, 0, 1);
  tau ~ student_t(tail, 0, 0.3);
  sigma ~ exponential(1);
  y ~ normal(X * beta, sigma);
}
