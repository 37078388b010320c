"""Small reference samplers, for trying diagnostics on chains whose target is known.

`sample` runs a sweep of updates. The lower-case functions are ready-made samplers built on it.
"""

from mixwell.samplers.driver import sample
from mixwell.samplers.gibbs import GaussianGibbs, Gibbs
from mixwell.samplers.hastings import JointUpdate, MetropolisHastings, NormalApproximation
from mixwell.samplers.regression import iwls, logit, probit
from mixwell.samplers.shrinkage import lasso, ridge
from mixwell.samplers.streams import Streams
from mixwell.samplers.walk import RandomWalk, random_walk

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
