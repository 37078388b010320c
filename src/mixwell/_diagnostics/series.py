"""Results that run along the draws: normal scores and autocorrelations."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from mixwell import _core
from mixwell._base.arguments import whole_number
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray, Names
from mixwell._diagnostics.entry import draws_for_figures
from mixwell._diagnostics.forms import PerVariable, per_chain
from mixwell._draws.draws import Draws
from mixwell._draws.leaves import leaves
from mixwell.io._inputs import DrawsLike


@per_chain
@shared_help()
def rank_normalize(
    x: DrawsLike,
    *,
    fold: bool = False,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Replace each draw by the normal score of its rank among all chains.

    Any diagnostic of the scores then copes with heavy tails. The score is the normal quantile of
    (rank - 3/8) / (S + 1/4) for S draws, and ties share their mean rank.

    Parameters
    ----------
    $x
    fold : bool
        Rank the distances from the median instead, which shows differences in scale.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    ndarray
        Shaped like `x`. NaN throughout a variable with a non-finite draw.

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> rank_normalize([1, 1000, 2]).round(2).tolist()
    [-0.87, 0.87, 0.0]
    """
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    return _along_draws(
        x,
        draws,
        lambda block: _core.rank_normalize(block, fold, thread_count),
        chain_axis,
        draw_axis,
    )


@per_chain
@shared_help()
def autocovariance(
    x: DrawsLike,
    *,
    max_lag: int | None = None,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Autocovariance of each chain: how much does a draw vary with those that follow it?

    It is taken about the chain's own mean, with the divisor n at every lag.

    Parameters
    ----------
    $x
    max_lag : int, optional
        The last lag to compute; by default all n - 1 of a chain of n draws.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    ndarray
        Shaped like `x`, with lags from 0 in place of draws. NaN for a non-finite chain.

    Examples
    --------
    >>> autocovariance([1, 2, 3, 4], max_lag=1).tolist()
    [1.25, 0.3125]
    """
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    kernel = _lag_kernel(draws, max_lag, threads, normalised=False)
    return _along_draws(x, draws, kernel, chain_axis, draw_axis)


@per_chain
@shared_help()
def autocorrelation(
    x: DrawsLike,
    *,
    max_lag: int | None = None,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Autocorrelation of each chain: how long does it remember a draw?

    It is the autocovariance over its value at lag 0. The slower it falls, the lower the ESS.

    Parameters
    ----------
    $x
    max_lag : int, optional
        The last lag to compute; by default all n - 1 of a chain of n draws.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    ndarray
        Shaped like `x`, with lags from 0 in place of draws. NaN for a constant or non-finite chain.

    Examples
    --------
    >>> autocorrelation([1, 2, 3, 4], max_lag=1).tolist()
    [1.0, 0.25]
    """
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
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
    if draws is x or not draws.provenance.has_bare_axes or draws.provenance.paths:
        return result
    if isinstance(result, dict):
        sources = dict(leaves(x))
        return {name: restore(sources[name], each) for name, each in result.items()}
    return restore(x, result)
