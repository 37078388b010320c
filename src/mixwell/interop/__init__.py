"""mixwell inside other tools: stopping their samplers, driving arviz-stats, and in test suites."""

from mixwell.interop._arviz import ArvizPlugin, accelerate_arviz
from mixwell.interop._emcee import run_emcee
from mixwell.interop._jax import run_blackjax, run_numpyro
from mixwell.interop._pymc import run_nutpie, run_pymc
from mixwell.interop._testing import assert_converged
from mixwell.interop._until import Run, run_until

__all__ = [
    "ArvizPlugin",
    "Run",
    "accelerate_arviz",
    "assert_converged",
    "run_blackjax",
    "run_emcee",
    "run_numpyro",
    "run_nutpie",
    "run_pymc",
    "run_until",
]
