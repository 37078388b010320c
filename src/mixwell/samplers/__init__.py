"""Small reference samplers, for trying diagnostics on chains whose target is known.

`sample` runs a sweep of updates. The lower-case functions are ready-made samplers built on it.
"""

from mixwell.samplers._driver import sample
from mixwell.samplers._gibbs import GaussianGibbs, Gibbs
from mixwell.samplers._hastings import JointUpdate, MetropolisHastings, NormalApproximation
from mixwell.samplers._regression import iwls, logit, probit
from mixwell.samplers._shrinkage import lasso, ridge
from mixwell.samplers._streams import Streams
from mixwell.samplers._walk import RandomWalk, random_walk

__all__ = [
    "GaussianGibbs",
    "Gibbs",
    "JointUpdate",
    "MetropolisHastings",
    "NormalApproximation",
    "RandomWalk",
    "Streams",
    "iwls",
    "lasso",
    "logit",
    "probit",
    "random_walk",
    "ridge",
    "sample",
]
