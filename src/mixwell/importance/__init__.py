"""Pareto-smoothed importance sampling, and leave-one-out cross-validation from one fit."""

from mixwell.importance._compare import Comparison, compare
from mixwell.importance._loo import Loo, loo
from mixwell.importance._psis import Psis, psis

__all__ = ["Comparison", "Loo", "Psis", "compare", "loo", "psis"]
