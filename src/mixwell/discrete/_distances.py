"""Distances from one state to many."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.arguments import one_of
from mixwell._base.errors import InputError
from mixwell._base.types import FloatArray
from mixwell.discrete._states import Indices, States

_METRICS = {
    "euclidean": "euclidean",
    "hamming": "hamming",
    "partition": "same_cluster",
    "ordered_partition": "manhattan",
}

Row: TypeAlias = Callable[[int, Indices], FloatArray]
"""Gives the distances from one state to others, by their positions."""


@dataclass(frozen=True)
class MetropolisHastings:
    """A distance that is short where the sampler moves easily, in both directions.

    With a(x, y) = min(1, P(y) / P(x)) Q(y | x) / max Q(. | x), it is 1 - min(a(x, y), a(y, x)).

    Attributes
    ----------
    log_density : callable
        log P(state), up to a constant.
    log_proposal : callable
        log Q(to | origin), called as `log_proposal(to, origin)`.
    log_proposal_peak : callable, optional
        The largest log Q(. | origin). By default the largest over the visited states, which takes
        a call for every pair of them.

    Examples
    --------
    >>> neighbours = MetropolisHastings(lambda k: -abs(k), lambda to, origin: -abs(to - origin))
    >>> mapped = mixwell.discrete.lanfear([[0, 1, 2, 1], [0, 0, 1, 3]], neighbours, reference=0)
    >>> mapped.values[0].round(2).tolist()
    [0.0, 0.86, 0.98, 0.86]
    """

    log_density: Callable[[Any], Any]
    log_proposal: Callable[[Any, Any], Any]
    log_proposal_peak: Callable[[Any], Any] | None = None


Distance: TypeAlias = (
    Literal["euclidean", "hamming", "partition", "ordered_partition"]
    | MetropolisHastings
    | Callable[[Any, Any], Any]
)


def distance_rows(states: States, distance: Distance, vectorized: bool, threads: int) -> Row:
    """Prepare `distance` for these states. Its rows are checked as they are computed."""
    if isinstance(distance, MetropolisHastings):
        row = _metropolis_rows(states, distance, vectorized)
    elif callable(distance):
        row = _user_rows(states.distinct, distance, vectorized)
    else:
        row = _built_in_rows(states, distance, threads)

    def checked(origin: int, others: Indices) -> FloatArray:
        distances = row(origin, others)
        if not (distances.min() >= 0 and distances.max() < np.inf):
            bad = int(np.argmin((distances >= 0) & (distances < np.inf)))
            raise InputError(
                f"distance gave {distances[bad]} between {states.place(origin)} and "
                f"{states.place(others[bad])}; it must be a finite number from 0, and never NaN"
            )
        return distances

    return checked


def _built_in_rows(states: States, name: str, threads: int) -> Row:
    metric = _METRICS[one_of(name, "distance", _METRICS)]
    if not states.is_numeric:
        raise InputError(
            f"distance {name!r} needs states that are arrays of numbers, all of one shape; "
            "for other states give a function of two of them"
        )
    rows = states.distinct.reshape(len(states.distinct), -1)
    if metric == "hamming" and rows.dtype.kind in "iu" and rows.itemsize == 8:
        # Long integers would merge as floats, and only their equality matters.
        rows = np.unique(rows, return_inverse=True)[1].reshape(rows.shape)
    table = _core.DistanceTable(rows, metric)
    return lambda origin, others: table.row(origin, others, threads)


def _user_rows(distinct: NDArray[Any], distance: Callable[..., Any], vectorized: bool) -> Row:
    def row(origin: int, others: Indices) -> FloatArray:
        origins = _repeated(distinct, origin, len(others))
        return _apply(distance, "distance", vectorized, origins, distinct[others])

    return row


def _metropolis_rows(states: States, sampler: MetropolisHastings, vectorized: bool) -> Row:
    distinct = states.distinct

    def log_proposal(to: NDArray[Any], origin: NDArray[Any]) -> FloatArray:
        return _apply(sampler.log_proposal, "log_proposal", vectorized, to, origin)

    heights = _apply(sampler.log_density, "log_density", vectorized, distinct)
    if not np.isfinite(heights).all():
        state = int(np.argmin(np.isfinite(heights)))
        raise InputError(
            f"log_density gave {heights[state]} for {states.place(state)}; "
            "a visited state must have a finite one"
        )
    if sampler.log_proposal_peak is not None:
        peaks = _apply(sampler.log_proposal_peak, "log_proposal_peak", vectorized, distinct)
    else:
        origins = (_repeated(distinct, origin, len(distinct)) for origin in range(len(distinct)))
        peaks = np.array([log_proposal(distinct, origin).max() for origin in origins])
    # A state that can propose none of the others is at distance 1 from them all.
    peaks = np.where(peaks == -np.inf, 0, peaks)

    def row(origin: int, others: Indices) -> FloatArray:
        here, there = _repeated(distinct, origin, len(others)), distinct[others]
        rise = heights[others] - heights[origin]
        with np.errstate(invalid="ignore"):
            out = np.minimum(rise, 0) + log_proposal(there, here) - peaks[origin]
            back = np.minimum(-rise, 0) + log_proposal(here, there) - peaks[others]
        log_ease = np.minimum(np.minimum(out, back), 0)
        return np.asarray(np.where(others == origin, 0, -np.expm1(log_ease) + 0.0))

    return row


def _repeated(distinct: NDArray[Any], state: int, count: int) -> NDArray[Any]:
    return np.broadcast_to(distinct[state : state + 1], (count, *distinct.shape[1:]))


def _apply(
    function: Callable[..., Any], name: str, vectorized: bool, *stacks: NDArray[Any]
) -> FloatArray:
    """Call a user's function on stacks of states, and check that it gives a number for each."""
    results = function(*stacks) if vectorized else list(map(function, *stacks))
    try:
        return np.asarray(results, dtype=np.float64).reshape(len(stacks[0]))
    except (TypeError, ValueError):
        each = "for each state in its stacks" if vectorized else "from each call"
        raise InputError(f"{name} must give one number {each}") from None
