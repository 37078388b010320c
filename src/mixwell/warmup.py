"""Estimates of how many draws at the start of a run are warm-up."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from mixwell import _core
from mixwell._base.arguments import whole_number
from mixwell._base.help import shared_help
from mixwell._base.text import counted
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray, Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

__all__ = ["Warmup", "autocovariance_rule", "mser"]

_MIN_BATCHES = 10


@dataclass(frozen=True, repr=False, eq=False)
class Warmup(Printed, Generic[Form]):
    """How much to drop. Confirm with `mixwell.diagnose(x, burnin=result.draws)`.

    Attributes
    ----------
    draws : int
        The largest of `estimates`: what to drop from every chain.
    conclusive : bool
        False if an estimate reached the most that the method can tell, or is undefined.
    estimates : ndarray
        Shaped (chain, ...) by `mser`, and (...) by `autocovariance_rule`. NaN if not finite.
    """

    draws: int
    conclusive: bool
    estimates: Form


@of_arrays(Warmup[Array])
@shared_help()
def mser(
    x: DrawsLike,
    *,
    batch_size: int = 5,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Warmup[Any]:
    """Estimate warm-up as the cut that leaves each chain's mean the least standard error.

    The cut lies within the first half. It finds a start far from the bulk, and misses a slow
    drift. Over many chains and variables, the largest cut grows by chance. This is mixwell's
    version of the method.

    Parameters
    ----------
    $x
    batch_size : int
        Draws are averaged in batches of this size first; a chain needs 10 batches.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    Warmup
        The draws to drop from every chain, and each chain's own estimates.

    References
    ----------
    $white_1997

    Examples
    --------
    >>> mser([9, 7, 5, 3] + [0, 1] * 8, batch_size=2).draws
    4
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    size = whole_number(batch_size, "batch_size")
    require_size(draws, "mser", length=_MIN_BATCHES * size)
    cuts = size * draws.per_variable(lambda block: _core.mser(block, size, thread_count))
    return _warmup(draws, "MSER", cuts, size * (draws.n_draws // size // 2))


@of_arrays(Warmup[Array])
@shared_help()
def autocovariance_rule(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Warmup[Any]:
    """Drop 2% of the run, or as many draws as stay correlated in its last half if that is more.

    It suits chains that start within the bulk, for it does not look at their start. This is
    mixwell's version of Geyer's advice.

    Parameters
    ----------
    $x
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    Warmup
        The draws to drop from every chain, and each variable's own estimate.

    References
    ----------
    $geyer_1992

    Examples
    --------
    >>> fit = mixwell.read(mixwell.example("eight_schools"))
    >>> autocovariance_rule(fit).draws
    20
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    require_size(draws, "autocovariance_rule", length=2 * MIN_DRAWS_FOR_ESS)
    half = draws.n_draws // 2

    def examine(block: Block) -> FloatArray:
        lags = _core.correlation_lags(block[:, -half:], False, thread_count)
        return np.where(np.isfinite(block[:, :-half]).all(axis=(0, 1)), lags, np.nan)

    lags = draws.per_variable(examine)
    # Correlations about a chain's own mean turn negative by about a third of its length, whatever
    # the truth is. A single chain has no others to show that up, so it is trusted less.
    limit = max(half // (5 if draws.n_chains > 1 else 10), 4)
    cuts = np.maximum(lags, math.ceil(draws.n_draws / 50))
    return _warmup(draws, "The autocovariance rule", cuts, limit)


def _warmup(draws: Draws, method: str, cuts: FloatArray, limit: int) -> Warmup:
    largest, conclusive = int(np.nan_to_num(cuts).max(initial=0)), bool((cuts < limit).all())
    if conclusive:
        meaning = f"{method}: drop the first {counted(largest, 'draw')} of each chain."
    elif largest >= limit:
        meaning = f"{method} cannot tell where warm-up ends: the run is too short, or never mixes."
    else:
        meaning = f"{method} cannot tell where warm-up ends: some draws are not finite."
    printout = Printout(
        meaning, draws.name_source, {"drop": cuts}, cuts, chain_labels=draws.provenance.chain_labels
    )
    return Warmup(largest, conclusive, draws.arrange(cuts), printout=printout)
