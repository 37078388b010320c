"""MCMC convergence diagnostics on compiled kernels."""
