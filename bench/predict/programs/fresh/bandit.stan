data { int T; array[T] int<lower=1, upper=2> pick; vector[T] reward; }
parameters { real<lower=0, upper=1> learning; real<lower=0> greed; }
model {
  vector[2] Q = rep_vector(0, 2);
  greed ~ cauchy(0, 5);
  for (t in 1:T) {
    pick[t] - 1 ~ bernoulli_logit(greed * (Q[2] - Q[1]));  // weak spot
    Q[pick[t]] += learning * (reward[t] - Q[pick[t]]);
  }
}
