"""MCMC convergence diagnostics on compiled kernels."""

from mixwell.draws import Draws, Provenance
from mixwell.errors import InputError, MixwellError, ReadError

__all__ = ["Draws", "InputError", "MixwellError", "Provenance", "ReadError"]
