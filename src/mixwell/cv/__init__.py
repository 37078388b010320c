"""Diagnostics for cross-validation that runs chains for every fold at once.

The input is the log density of each fold's held-out data, shaped (chain, draw, fold).
"""

from mixwell.cv._accumulator import Accumulator
from mixwell.cv._results import Comparison, RhatMax, Score
from mixwell.cv._stored import compare, rhat_max, score, starting_points

__all__ = [
    "Accumulator",
    "Comparison",
    "RhatMax",
    "Score",
    "compare",
    "rhat_max",
    "score",
    "starting_points",
]
