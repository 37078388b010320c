"""Instructions that Arm and AVX2 execute for the same calls, counted under qemu."""
