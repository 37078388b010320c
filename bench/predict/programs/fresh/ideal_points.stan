data { int P; int V; array[P, V] int yea; int pinned; }
parameters { vector[P] x; row_vector[V] pull; row_vector[V] appeal; }
model {
  matrix[P, V] eta = x * pull + rep_matrix(appeal, P);
  x ~ std_normal();
  if (pinned) {
    x[1] ~ normal(-1.5, 0.3);
    pull ~ normal(1, 0.7);
  } else {
    pull ~ normal(0, 2);
  }
  appeal ~ normal(0, 1.5);
  for (p in 1:P) yea[p] ~ bernoulli_logit(eta[p]);  // weak spot
}
