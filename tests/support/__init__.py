"""Helpers shared between tests: plain NumPy twins of the kernels, and seeded chains."""
