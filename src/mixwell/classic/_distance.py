"""Hellinger distances between the marginal densities of chains, or of parts of a chain."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from mixwell import _core
from mixwell._base.arguments import level, whole_number
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray, Names
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.results import JudgedVariables, outcome_of_all
from mixwell._diagnostics.statistics import Statistic
from mixwell.io._inputs import DrawsLike

_MIN_SAMPLE = 12
_LARGEST_THRESHOLD = 0.5


@dataclass(frozen=True, repr=False, eq=False)
class Hellinger(JudgedVariables, Generic[Form]):
    """Distances from 0, for equal densities, to 1, for densities that do not overlap.

    Attributes
    ----------
    distance : float or ndarray, shape (...)
        Between the two chains that are farthest apart. NaN for a constant or non-finite variable.
    by_chain : ndarray, shape (chain, ...)
        From each chain to the one farthest from it.
    threshold : float or ndarray, shape (...)
        A distance above this is suspect. It is 0.1 for chains of 1,000 effective draws, and higher
        for fewer.
    outcome : {"pass", "fail", "inconclusive"}
        Of all variables together. The result is true in an `if` only on a pass.
    """

    distance: Form
    by_chain: Form
    threshold: Form


@dataclass(frozen=True, repr=False, eq=False)
class HellingerBatches(Printed, Generic[Form]):
    """How each chain's density changes along it. NaN for a constant or non-finite chain.

    Attributes
    ----------
    distance : ndarray, shape (chain, batch - 1, ...)
        From each batch to the next.
    warmup : ndarray, shape (chain, ...)
        The draws before the batch from which every distance is below the threshold. NaN if the
        last distance is not.
    threshold : float or ndarray, shape (...)
    batch_size : int
        The draws in a batch.
    """

    distance: Form
    warmup: Form
    threshold: Form
    batch_size: int


@of_arrays(Hellinger[Array])
@shared_help()
def hellinger(
    x: DrawsLike,
    *,
    thin: int = 1,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Hellinger[Any]:
    """Compare the densities of every pair of chains, for continuous variables.

    It sees any difference in shape, from kernel estimates. This is mixwell's version of the method.

    Parameters
    ----------
    $x
    thin : int
        Use every `thin`th draw.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    Hellinger
        Each variable's largest distance and its threshold, and the outcome.

    References
    ----------
    $boone_2014

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> x[0] *= 2
    >>> result = hellinger(x)
    >>> print(f"{result.distance:.2f}", result.outcome)
    0.33 fail
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    require_size(draws, "hellinger", chains=2, length=_MIN_SAMPLE * whole_number(thin, "thin"))

    def examine(block: Block) -> FloatArray:
        kept = block[:, ::thin]
        threshold = _threshold(kept, kept.shape[1], thread_count)
        distances = _core.hellinger_between(kept, thread_count)
        # Thinning must not hide a bad draw.
        distances[:, ~np.isfinite(block).all(axis=(0, 1))] = np.nan
        return np.vstack([threshold, distances])

    figures = draws.per_variable(examine)
    threshold, by_chain = figures[0], figures[1:]
    distance = by_chain.max(axis=0)
    meaning = "Hellinger distance between the farthest chains: suspect if above the threshold."
    columns = {"distance": distance, "threshold": threshold}
    printout = Printout(meaning, draws.name_source, columns, distance / threshold)
    is_open = np.isnan(distance) | (threshold >= _LARGEST_THRESHOLD)
    outcome = outcome_of_all(draws, distance > threshold, is_open)
    arranged = map(draws.arrange, (distance, by_chain, threshold))
    return Hellinger(*arranged, printout=printout, outcome=outcome)


@of_arrays(HellingerBatches[Array])
@shared_help()
def hellinger_batches(
    x: DrawsLike,
    *,
    batches: int = 10,
    threshold: float | None = None,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> HellingerBatches[Any]:
    """Find warm-up by comparing the densities of consecutive batches of each chain.

    This is mixwell's version of the method.

    Parameters
    ----------
    $x
    batches : int
        How many to cut a chain into. Draws left over at the end are not used.
    threshold : float, optional
        The distance that counts as a change. By default 0.1 for batches of 1,000 effective draws
        in the last half, and higher for fewer.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    HellingerBatches
        The distances along each chain, and the warm-up that they imply.

    References
    ----------
    $boone_2014

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(2, 1000))
    >>> x[0, :200] += 5
    >>> hellinger_batches(x).warmup.tolist()
    [200.0, 0.0]
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    require_size(
        draws, "hellinger_batches", length=_MIN_SAMPLE * whole_number(batches, "batches", 2)
    )
    size, half = draws.n_draws // batches, draws.n_draws // 2

    def examine(block: Block) -> FloatArray:
        is_finite = np.isfinite(block[:, size * batches :]).all(axis=1, keepdims=True)
        return np.where(is_finite, _core.hellinger_along(block, batches, thread_count), np.nan)

    distance = draws.per_variable(examine)
    if threshold is None:
        limit = draws.per_variable(lambda block: _threshold(block[:, half:], size, thread_count))
    else:
        limit = np.full(draws.n_variables, level(threshold, "threshold"))
    settled = np.logical_and.accumulate(distance[:, ::-1] < limit, axis=1).sum(axis=1)
    warmup = np.where(settled > 0, size * (batches - 1 - settled), np.nan)
    meaning = (
        f"Hellinger distance between consecutive batches of {size:,} draws: warm-up ends where it "
        "stays below the threshold."
    )
    columns = {"warmup": warmup, "first": distance[:, 0], "last": distance[:, -1]}
    columns["threshold"] = np.broadcast_to(limit, warmup.shape)
    printout = Printout(
        meaning, draws.name_source, columns, warmup, chain_labels=draws.provenance.chain_labels
    )
    return HellingerBatches(
        draws.arrange(distance, ["chain", "batch"]),
        draws.arrange(warmup),
        draws.arrange(limit),
        size,
        printout=printout,
    )


def _threshold(block: Block, size: int, threads: int) -> FloatArray:
    """Scale 0.1 as the noise of a kernel estimate scales, to samples of `size` such draws."""
    (time,) = _core.statistics(block, [Statistic("time_bulk")], threads)
    return np.asarray(np.fmin(0.1 * (1000 * time / size) ** 0.4, _LARGEST_THRESHOLD))
