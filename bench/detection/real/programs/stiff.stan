// Beyond `edge`, x holds `width` ever more tightly. Its own law stays normal.
data { real edge; }
parameters { real x; real width; vector[2] other; }
model {
  x ~ std_normal();
  width ~ normal(0, exp(-0.75 * log1p_exp(4 * (x - edge))));
  other ~ std_normal();
}
