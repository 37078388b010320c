"""mixwell inside other tools: as the engine of arviz-stats, and as an assertion in test suites."""

from mixwell.interop._arviz import ArvizPlugin, accelerate_arviz
from mixwell.interop._testing import assert_converged

__all__ = ["ArvizPlugin", "accelerate_arviz", "assert_converged"]
