data { int N; vector[N] year; vector[N] y; int standardise; }
transformed data { vector[N] t = standardise ? (year - mean(year)) / sd(year) : year; }
parameters { real a; real b; real c; real<lower=0> sigma; }
model { y ~ normal(a + b * t + c * square(t), sigma); }
