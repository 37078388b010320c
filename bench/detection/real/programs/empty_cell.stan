// A cell with no events has no lower bound on its log rate.
data { int K; array[K] int y; }
parameters { vector[K] log_rate; }
model { y ~ poisson_log(log_rate); }
