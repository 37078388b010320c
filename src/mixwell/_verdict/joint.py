"""Figures of a whole fit: combinations of variables, and patterns that tie chains together.

Whitening costs the square of the number of variables, so it sees a sample: the variables that mix
most slowly, thinned. A slow combination stays slow under thinning. No choice depends on a
variable's name or place.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.statistics import Statistic
from mixwell._draws.draws import Draws
from mixwell._verdict.evidence import Flags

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


@lru_cache(maxsize=8)
def batch_means(chains: int) -> tuple[Statistic, ...]:
    """Ask the fused kernel for the batch means of each variable's normal scores."""
    return tuple(Statistic("batch_mean", *place) for place in np.ndindex(chains, BATCHES))


def _step(draws: int) -> int:
    return -(-draws // _MAX_DRAWS_PER_CHAIN)


def sample_width(chains: int, draws: int) -> int:
    """Give the most variables that the sample holds."""
    size = chains * -(-draws // _step(draws))
    return max(min(MAX_VARIABLES, size // _DRAWS_PER_VARIABLE, _MAX_VALUES // size), 2)


def thinned(block: Block, copy: bool = True) -> Block:
    """Thin a block for the sample. A copy lets the block itself go."""
    kept = block[:, :: _step(block.shape[1])]
    return kept.copy() if copy else kept


def figures(
    draws: Draws,
    own: Mapping[str, FloatArray],
    varying: Flags,
    sample: Block | None,
    means: FloatArray,
    threads: int,
) -> dict[str, Any]:
    """Give the joint figures. `sample` is every variable thinned, if it holds them all."""
    chains, length, count = draws.shape
    fits, width = varying.shape[:-1], varying.shape[-1]
    everywhere = np.where(varying, np.arange(count).reshape(varying.shape), -1).reshape(-1, width)
    columns = places = everywhere
    if sample is None:
        # The time within chains says nothing of their disagreement, which is yet to be tested.
        keys = own["ess_tail"], -own["time_bulk"]
        columns = _first(sample_width(chains, length), keys, everywhere)
        sample, places = _fetch(draws, columns, thinned)
    table, loadings = _core.joint_figures(sample, places, has_batches(length), threads)
    result: dict[str, Any] = dict(zip(_FIELDS, table.T.reshape(-1, *fits), strict=True))
    result |= {"columns": columns[0], "slow": loadings[0, 0], "shift": loadings[0, 1]}
    if len(means):
        means = means.reshape(chains, BATCHES, count)
        # A variable that differs only in the middle draw of odd chains has no scores.
        scored = np.where(np.isnan(means[0, 0, everywhere]), -1, everywhere)
        spread_t, spread = _core.spread_shift(means, scored, threads)
        result |= {"spread_t": spread_t.reshape(fits), "spread": spread[0]}
    if chains == 1 and has_batches(length):
        echoes = _echoes(draws, own, everywhere)
        result |= {name: figure.reshape(fits) for name, figure in echoes.items()}
    return result


def _first(count: int, keys: tuple[FloatArray, ...], columns: NDArray[np.int64]) -> Any:
    """Give each fit's first `count` columns in the order of `keys`, of which the last leads."""
    order = np.lexsort([key.reshape(columns.shape) for key in keys])[:, :count]
    return np.take_along_axis(columns, order, axis=1)


def _fetch(draws: Draws, columns: NDArray[np.int64], cut: Any) -> tuple[Block, NDArray[np.int64]]:
    """Read part of some variables, and say where in it each of `columns` lies."""
    taken = np.flatnonzero(np.bincount(np.maximum(columns, 0).ravel()))
    places = np.where(columns < 0, -1, np.searchsorted(taken, columns))
    return draws.take(taken).per_variable(cut), places


def _echoes(
    draws: Draws, own: Mapping[str, FloatArray], everywhere: NDArray[np.int64]
) -> dict[str, FloatArray]:
    """Find the lag whose autocorrelation stands highest above that of every shorter lag."""
    is_spread = (own["q5"] < own["median"]) & (own["median"] < own["q95"])
    usable = np.where(is_spread.reshape(everywhere.shape), everywhere, -1)
    columns = _first(_ECHO_VARIABLES, (np.where(is_spread, -own["rhat"], np.inf),), usable)
    values, places = _fetch(draws, columns, lambda block: block[:, -_ECHO_DRAWS:].copy())
    low, middle, high = (own[name].ravel()[columns, None] for name in ("q5", "median", "q95"))
    length, lags = values.shape[1], values.shape[1] // 8
    with np.errstate(all="ignore"):
        # Clipping keeps two outliers from passing for an echo.
        series = (np.clip(values[0].T[places], low, high) - middle) / (high - low)
        series = np.where(columns[..., None] < 0, 0, series - series.mean(axis=-1, keepdims=True))
        padded = 1 << (length + lags - 1).bit_length()
        spectrum = np.fft.rfft(series, padded)
        sums = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=1), padded)
        correlations = sums[:, 1:lags] / sums[:, :1]
    rises = correlations[:, 1:] - np.maximum.accumulate(np.abs(correlations[:, :-1]), axis=1)
    return {
        "echo": rises.max(axis=1),
        "echo_lag": rises.argmax(axis=1) + 2,
        "echo_error": np.full(len(rises), length**-0.5),
    }
