"""Simulation-based calibration, which finds what no check of convergence can: a wrong answer.

Draw true values from the prior, simulate data from them, and fit. If the model and the sampler are
right, each truth is equally likely to take any rank among its posterior draws.
"""

from mixwell.sbc._calibration import Calibration
from mixwell.sbc._check import check, ranks

__all__ = ["Calibration", "check", "ranks"]
