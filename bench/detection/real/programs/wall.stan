// The bound is not declared, so the sampler runs into it.
data { real bound; }
parameters { real x; vector[3] other; }
model {
  if (x > bound) reject("beyond the wall");
  x ~ std_normal();
  other ~ std_normal();
}
