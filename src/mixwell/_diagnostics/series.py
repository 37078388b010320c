"""Results that run along the draws: normal scores and autocorrelations."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mixwell import _core
from mixwell._base.arguments import whole_number
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.trees import leaves
from mixwell.io._inputs import DrawsLike, as_draws


def rank_normalize(
    x: DrawsLike,
    *,
    fold: bool = False,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Any:
    """Replace each draw by the normal score of its rank among all chains.

    The score is the normal quantile of (rank - 3/8) / (S + 1/4), and ties share their mean rank.

    Parameters
    ----------
    fold : bool
        Rank the distances from the median instead. The other arguments are those of `rhat`.

    Returns
    -------
    ndarray
        Shaped like `x`. NaN throughout a variable with a non-finite draw.
    """
    draws, thread_count = as_draws(x, chain_axis, draw_axis), resolve_threads(threads)
    return _along_draws(
        x,
        draws,
        lambda block: _core.rank_normalize(block, fold, thread_count),
        chain_axis,
        draw_axis,
    )


def autocovariance(
    x: DrawsLike,
    *,
    max_lag: int | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Any:
    """Autocovariance of each chain about its own mean, with the divisor n at every lag.

    Parameters
    ----------
    max_lag : int, optional
        The last lag to compute; by default all n - 1. The other arguments are those of `rhat`.

    Returns
    -------
    ndarray
        Shaped like `x`, with lags from 0 in place of draws. NaN for a non-finite chain.

    Examples
    --------
    >>> autocovariance([1, 2, 3, 4], max_lag=1).tolist()
    [1.25, 0.3125]
    """
    draws = as_draws(x, chain_axis, draw_axis)
    kernel = _lag_kernel(draws, max_lag, threads, normalised=False)
    return _along_draws(x, draws, kernel, chain_axis, draw_axis)


def autocorrelation(
    x: DrawsLike,
    *,
    max_lag: int | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Any:
    """`autocovariance` over its value at lag 0. NaN for a constant chain."""
    draws = as_draws(x, chain_axis, draw_axis)
    kernel = _lag_kernel(draws, max_lag, threads, normalised=True)
    return _along_draws(x, draws, kernel, chain_axis, draw_axis)


def _lag_kernel(
    draws: Draws, max_lag: int | None, threads: int | None, *, normalised: bool
) -> Callable[[Block], FloatArray]:
    last = draws.n_draws - 1
    lags = 1 + (last if max_lag is None else whole_number(max_lag, "max_lag", 0, last))
    thread_count = resolve_threads(threads)
    return lambda block: _core.autocovariance(block, lags, normalised, thread_count)


def _along_draws(
    x: DrawsLike,
    draws: Draws,
    kernel: Callable[[Block], FloatArray],
    chain_axis: int,
    draw_axis: int,
) -> Any:
    """Run a kernel that gives (chain, step, variable), and give plain arrays their axes back."""

    def restore(source: Any, result: Any) -> Any:
        if np.ndim(source) == 1:
            return result[0]
        return np.moveaxis(result, (0, 1), (chain_axis, draw_axis))

    result = draws.arrange(draws.per_variable(kernel))
    if draws is x or draws.provenance.format != "array":
        return result
    if isinstance(x, Mapping):
        return {name: restore(source, result[name]) for name, source in leaves(x)}
    return restore(x, result)
