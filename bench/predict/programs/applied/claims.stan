data { int N; int J; array[N] int group; vector[N] exposure; array[N] int count; }
parameters { vector[J] log_rate; }
model { count ~ poisson_log(log_rate[group] + log(exposure)); }
