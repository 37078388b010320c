"""Diagnostics of all variables together, which see faults that no single variable shows."""

from mixwell.multivariate._classifier import RStar, rstar
from mixwell.multivariate._joint_ess import ess_precision, min_ess, multi_ess
from mixwell.multivariate._orthants import JointRhatInf, rhat_inf
from mixwell.multivariate._scale_reduction import mpsrf
from mixwell.multivariate._stein import stein_discrepancy
from mixwell.multivariate._steps import TwoStep, two_step

__all__ = [
    "JointRhatInf",
    "RStar",
    "TwoStep",
    "ess_precision",
    "min_ess",
    "mpsrf",
    "multi_ess",
    "rhat_inf",
    "rstar",
    "stein_discrepancy",
    "two_step",
]
