data { int N; vector[N] area; vector[N] rooms; vector[N] price; }
parameters { real a; real b_area; real b_rooms; real<lower=0> sigma; }
model {
  a ~ normal(0, 10);
  b_area ~ normal(0, 10);
  b_rooms ~ normal(0, 10);
  sigma ~ cauchy(0, 5);
  price ~ student_t(4, a + b_area * area + b_rooms * rooms, sigma);
}
