"""Figures of a whole fit: combinations of variables, and patterns that tie chains together.

Whitening costs the square of the number of variables, so it sees a sample: the variables that mix
most slowly, thinned. A slow combination stays slow under thinning. No choice depends on a
variable's name or place.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.statistics import Statistic
from mixwell._draws.draws import Draws
from mixwell._verdict.evidence import Flags

Places: TypeAlias = NDArray[np.int64]
"""Positions of variables, shaped (fit, variable). -1 stands for none."""

BATCHES = 10
MAX_VARIABLES = 100
_MAX_DRAWS_PER_CHAIN, _MAX_VALUES = 400, 1 << 21
_DRAWS_PER_VARIABLE = 8
_SHORTEST_BATCH = 16
_ECHO_VARIABLES, _ECHO_DRAWS = 2, 16_384
# The fields of JointFigures in _core/verdict/kernels.hpp.
_FIELDS = (
    *("lockstep", "lockstep_t", "slow_ess", "shift_t", "correlation_t"),
    *("first", "second", "chain", "own", "others"),
)


def batch_length(draws: int) -> int:
    """Give the draws in each batch of a chain. One more batch lies unused between its halves."""
    return draws // (BATCHES + 1)


def has_batches(draws: int) -> bool:
    return batch_length(draws) >= _SHORTEST_BATCH


def batch_means(chains: int) -> tuple[Statistic, ...]:
    """Ask the fused kernel for the batch means of each variable's normal scores."""
    return tuple(Statistic("batch_mean", *place) for place in np.ndindex(chains, BATCHES))


def _step(draws: int) -> int:
    return -(-draws // _MAX_DRAWS_PER_CHAIN)


def sample_width(chains: int, draws: int) -> int:
    """Give the most variables that the sample holds."""
    size = chains * -(-draws // _step(draws))
    return max(min(MAX_VARIABLES, size // _DRAWS_PER_VARIABLE, _MAX_VALUES // size), 2)


def thinned(block: Block) -> Block:
    return block[:, :: _step(block.shape[1])]


class Kept(NamedTuple):
    """What the pass over a fit's draws held on to, so that they need not be read again."""

    whole: Block | None
    """Every draw, if they came in one block."""
    sample: Block | None
    """Every variable thinned, if the sample has room for them all."""


def figures(
    draws: Draws,
    own: Mapping[str, FloatArray],
    varying: Flags,
    kept: Kept,
    means: FloatArray,
    threads: int,
) -> dict[str, Any]:
    """Give the joint figures: numbers for one fit, and arrays for several."""
    chains, length, count = draws.shape
    is_one, width, is_long = varying.ndim == 1, varying.shape[-1], has_batches(length)

    def named(names: Sequence[str], table: FloatArray) -> dict[str, Any]:
        return dict(zip(names, table[0].tolist() if is_one else table.T, strict=True))

    everywhere = np.where(varying.ravel(), np.arange(count), -1).reshape(-1, width)
    columns = places = everywhere
    if (sample := kept.sample) is None:
        # The time within chains says nothing of their disagreement, which is yet to be tested.
        keys = own["ess_tail"], -own["time_bulk"]
        columns = _first(sample_width(chains, length), keys, everywhere)
        sample, places = _fetch(draws, kept.whole, columns, thinned)
    table, loadings = _core.joint_figures(sample, places, is_long, threads)
    result = named(_FIELDS, table)
    result |= {"columns": columns[0], "slow": loadings[0, 0], "shift": loadings[0, 1]}
    if len(means):
        means = means.reshape(chains, BATCHES, count)
        spread_t, spread = _core.spread_shift(means, everywhere, threads)
        result |= {"spread_t": spread_t.item() if is_one else spread_t, "spread": spread[0]}
    if chains == 1 and is_long:
        result |= named(("echo", "echo_lag"), _echoes(draws, own, everywhere, kept, threads))
        result["echo_error"] = min(length, _ECHO_DRAWS) ** -0.5
    return result


def _first(count: int, keys: tuple[NDArray[Any], ...], columns: Places) -> Places:
    """Give each fit's first `count` columns in the order of `keys`, of which the last leads."""
    if count >= columns.shape[1]:
        return columns
    order = np.lexsort([key.reshape(columns.shape) for key in keys])[:, :count]
    return columns[np.arange(len(columns))[:, None], order]


def _fetch(
    draws: Draws, whole: Block | None, columns: Places, cut: Callable[[Block], Block]
) -> tuple[Block, Places]:
    """Give part of some variables, and say where in it each of `columns` lies."""
    if whole is not None:
        return cut(whole), columns
    taken = np.flatnonzero(np.bincount(np.maximum(columns, 0).ravel()))
    places = np.where(columns < 0, -1, np.searchsorted(taken, columns))
    return draws.take(taken).per_variable(lambda block: cut(block).copy()), places


def _echoes(
    draws: Draws, own: Mapping[str, FloatArray], everywhere: Places, kept: Kept, threads: int
) -> FloatArray:
    """Find the lag whose autocorrelation stands highest above that of every shorter lag."""
    low, middle, high = own["q5"], own["median"], own["q95"]
    is_spread = (low < middle) & (middle < high)
    usable = np.where(is_spread, everywhere, -1)
    columns = _first(_ECHO_VARIABLES, (-own["rhat"], ~is_spread), usable)
    values, places = _fetch(draws, kept.whole, columns, lambda block: block[:, -_ECHO_DRAWS:])
    bulks = np.array([low.ravel(), high.ravel()]).T[columns]
    return _core.echoes(values, places, np.ascontiguousarray(bulks), threads)
