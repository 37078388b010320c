data { real gap, share, sd; }
parameters { real x; vector[3] other; }
model {
  target += log_mix(share, normal_lpdf(x | gap / 2, sd), normal_lpdf(x | -gap / 2, sd));
  other ~ std_normal();
}
