"""Geyer's initial sequence estimators of a reversible chain's asymptotic variance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, Literal

import numpy as np

from mixwell import _core
from mixwell._base.arguments import one_of
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Names
from mixwell._diagnostics.entry import draws_for_figures
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell.io._inputs import DrawsLike

_KINDS = ("positive", "monotone", "convex")


@dataclass(frozen=True)
class InitialSequence(Generic[Form]):
    """Estimates for each chain by itself, shaped (chain, ...).

    Attributes
    ----------
    variance : ndarray
        n times the variance of the chain's mean. Antithetic chains can give 0 or less.
    ess : ndarray
        The chain's effective sample size, at most n log10(n).
    """

    variance: Form
    ess: Form


@of_arrays(InitialSequence[Array])
@shared_help()
def initial_sequence(
    x: DrawsLike,
    *,
    kind: Literal["positive", "monotone", "convex"] = "convex",
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> InitialSequence[Any]:
    """Estimate each chain's asymptotic variance and ESS, as `initseq` of R's mcmc package does.

    It looks at one chain at a time, so it cannot see that chains disagree; `ess_mean` can.

    Parameters
    ----------
    $x
    kind : {"positive", "monotone", "convex"}
        How the sums of adjacent autocovariances are smoothed. Each gives at most the variance of
        the one before.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    InitialSequence
        The variance and the ESS, shaped (chain, ...).

    References
    ----------
    $geyer_1992

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> initial_sequence(tau).ess.round().tolist()
    [142.0, 73.0, 109.0, 56.0]
    """
    one_of(kind, "kind", _KINDS)
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    sd, *times = draws.per_variable(lambda block: _core.initial_sequences(block, thread_count))
    time, length = times[_KINDS.index(kind)], draws.n_draws
    with np.errstate(over="ignore", divide="ignore"):
        variance, ess = sd**2 * time, length / np.maximum(time, 1 / np.log10(length))
    return InitialSequence(draws.arrange(variance), draws.arrange(ess))
