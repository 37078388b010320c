"""Figures of a whole fit: combinations of variables, and patterns that tie chains together.

Whitening costs the square of the number of variables, so it sees a sample: the variables that mix
most slowly, thinned. A slow combination stays slow under thinning. No choice depends on a
variable's name or place.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.statistics import Statistic
from mixwell._draws.draws import Draws
from mixwell._verdict.tuning import MEASURES, TUNING

Places: TypeAlias = NDArray[np.int64]
"""Positions of variables, shaped (fit, variable). -1 stands for none."""

BATCHES = _core.BATCHES_PER_CHAIN


class Joint(NamedTuple):
    """The first ten are the fields of JointFigures in _core/verdict/kernels.hpp, for each fit."""

    lockstep: FloatArray
    lockstep_t: FloatArray
    slow_ess: FloatArray
    shift_t: FloatArray
    correlation_t: FloatArray
    first: FloatArray
    second: FloatArray
    chain: FloatArray
    own: FloatArray
    others: FloatArray
    columns: Places
    """The variables of the sample."""
    loadings: FloatArray
    """Their weights in the slow and in the shifted combination: (fit, 2, variable)."""
    spread: "Spread | None"
    echo: "Echo | None"


class Spread(NamedTuple):
    """The sum of all variables in which the chains differ most. It takes several long chains."""

    t: FloatArray
    loadings: FloatArray


class Echo(NamedTuple):
    """The lag whose autocorrelation rises highest above every shorter lag's, in a lone chain."""

    rise: FloatArray
    lag: FloatArray
    error: float


def batch_length(draws: int) -> int:
    """Give the draws in each batch of a chain. One more batch lies unused between its halves."""
    return draws // (BATCHES + 1)


def has_batches(draws: int) -> bool:
    return batch_length(draws) >= MEASURES.shortest_batch


def batch_means(chains: int) -> tuple[Statistic, ...]:
    """Ask the fused kernel for the batch means of each variable's normal scores, in turn."""
    return (Statistic("batch_mean"),) * (chains * BATCHES)


def _step(draws: int) -> int:
    return -(-draws // MEASURES.joint_draws_per_chain)


def sample_width(chains: int, draws: int) -> int:
    """Give the most variables that the sample holds."""
    size = chains * -(-draws // _step(draws))
    room = min(size // MEASURES.draws_per_joint_variable, MEASURES.joint_values // size)
    return max(min(MEASURES.joint_variables, room), 2)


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
    varying: NDArray[np.bool_],
    kept: Kept,
    means: FloatArray,
    threads: int,
) -> Joint:
    """Give the joint figures of the fits whose variables `draws` holds in turn."""
    (chains, length, count), is_long = draws.shape, has_batches(draws.n_draws)
    columns = places = everywhere = np.arange(count).reshape(varying.shape)
    if np.count_nonzero(varying) < count:
        everywhere[~varying] = -1
    if (sample := kept.sample) is None:
        # Choosing by the time within chains cannot bias the later test of whether they disagree.
        keys = own["ess_tail"], -own["time_bulk"]
        columns = _first(sample_width(chains, length), keys, everywhere)
        sample, places = _fetch(draws, kept.whole, columns, thinned)
    table, loadings = _core.joint_figures(
        sample,
        places,
        is_long,
        threads,
        few_chains=TUNING.many_chains,
        least_moves=MEASURES.lockstep_moves,
    )
    spread = echo = None
    if len(means):
        by_batch = means.reshape(chains, BATCHES, count)
        spread = Spread(*_core.spread_shift(by_batch, everywhere, threads))
    if chains == 1 and is_long:
        echo = _echoes(draws, own, everywhere, kept, threads)
    return Joint._make((*table.T, columns, loadings, spread, echo))


def _first(count: int, keys: tuple[NDArray[Any], ...], columns: Places) -> Places:
    """Give each fit's first `count` columns in the order of `keys`, of which the last leads."""
    if count >= columns.shape[1]:
        return columns
    order = np.lexsort(keys)[:, :count]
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
) -> Echo:
    low, middle, high = own["q5"], own["median"], own["q95"]
    is_spread = (low < middle) & (middle < high)
    usable = np.where(is_spread, everywhere, -1)
    columns = _first(MEASURES.echo_variables, (-own["rhat"], ~is_spread), usable)
    length = min(draws.n_draws, MEASURES.echo_draws)
    values, places = _fetch(draws, kept.whole, columns, lambda block: block[:, -length:])
    bulks = np.array([low.ravel(), high.ravel()]).T[columns]
    rise, lag = _core.echoes(
        values, places, np.ascontiguousarray(bulks), threads, rounds=MEASURES.echo_rounds
    ).T
    return Echo(rise, lag, length**-0.5)
