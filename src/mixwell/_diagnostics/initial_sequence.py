"""Geyer's initial sequence estimators of a reversible chain's asymptotic variance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mixwell import _core
from mixwell._base.arguments import one_of
from mixwell._base.threads import resolve_threads
from mixwell._diagnostics.statistics import PerVariable
from mixwell.io._inputs import DrawsLike, as_draws

_KINDS = ("positive", "monotone", "convex")


@dataclass(frozen=True)
class InitialSequence:
    """Estimates for each chain by itself, shaped (chain, ...).

    Attributes
    ----------
    variance : ndarray
        n times the variance of the chain's mean. Antithetic chains can give 0 or less.
    ess : ndarray
        The chain's effective sample size, at most n log10(n).
    """

    variance: PerVariable
    ess: PerVariable


def initial_sequence(
    x: DrawsLike,
    *,
    kind: Literal["positive", "monotone", "convex"] = "convex",
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> InitialSequence:
    """Estimate each chain's asymptotic variance, as `initseq` of R's mcmc package does.

    It looks at one chain at a time, so it cannot see that chains disagree; `ess_mean` can.

    Parameters
    ----------
    kind : {"positive", "monotone", "convex"}
        How the sums of adjacent autocovariances are smoothed. Each gives at most the variance of
        the one before. The other arguments are those of `rhat`.

    References
    ----------
    Geyer (1992), Practical Markov chain Monte Carlo, Statistical Science 7(4).
    """
    one_of(kind, "kind", _KINDS)
    draws, thread_count = as_draws(x, chain_axis, draw_axis), resolve_threads(threads)
    sd, *times = draws.per_variable(lambda block: _core.initial_sequences(block, thread_count))
    time, length = times[_KINDS.index(kind)], draws.n_draws
    with np.errstate(over="ignore", divide="ignore"):
        variance, ess = sd**2 * time, length / np.maximum(time, 1 / np.log10(length))
    return InitialSequence(draws.arrange(variance), draws.arrange(ess))
