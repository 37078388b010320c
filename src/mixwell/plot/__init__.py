"""Plots that show what is wrong with a fit. They need the `plot` extra.

Each takes `ax=` and returns its axes. With no `variables`, it shows the worst few.
"""

from mixwell.plot._bias import bias
from mixwell.plot._calibration import calibration
from mixwell.plot._chains import autocorrelation, rank_histogram, trace
from mixwell.plot._classic import gelman_rubin, geweke
from mixwell.plot._distributions import local_rhat, rank_ecdf
from mixwell.plot._divergences import pairs
from mixwell.plot._efficiency import ess_evolution, ess_interval, ess_quantile
from mixwell.plot._estimates import density, forest
from mixwell.plot._hmc import energy, tree_depth
from mixwell.plot._importance import pareto_k
from mixwell.plot._joint import discrete_trace, layer_rhat, rhat_max, rstar
from mixwell.plot._whole_fit import overview

__all__ = [
    "autocorrelation",
    "bias",
    "calibration",
    "density",
    "discrete_trace",
    "energy",
    "ess_evolution",
    "ess_interval",
    "ess_quantile",
    "forest",
    "gelman_rubin",
    "geweke",
    "layer_rhat",
    "local_rhat",
    "overview",
    "pairs",
    "pareto_k",
    "rank_ecdf",
    "rank_histogram",
    "rhat_max",
    "rstar",
    "trace",
    "tree_depth",
]
