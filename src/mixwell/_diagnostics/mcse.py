"""Monte Carlo standard errors: how far could an estimate be off by chance?"""

import numpy as np

from mixwell import _core
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.statistics import (
    PerVariable,
    Statistic,
    checked_draws,
    compute_one,
    probability,
)
from mixwell.io._inputs import DrawsLike

# The normal distribution function at -1 and 1, to the seven digits that posterior uses.
_ONE_SD_PROBABILITIES = (0.1586553, 0.8413447)


def mcse_mean(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """Monte Carlo standard error of the mean: the sd over the square root of `ess_mean`.

    It holds only if the variance exists, that is, if `pareto_khat` is below 0.5. The arguments
    are those of `rhat`, and the result is NaN where `ess_bulk` is.
    """
    return compute_one(x, Statistic("mcse_mean"), chain_axis, draw_axis, threads)


def mcse_sd(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """Monte Carlo standard error of the sd. It needs `pareto_khat` below 0.25."""
    return compute_one(x, Statistic("mcse_sd"), chain_axis, draw_axis, threads)


def mcse_median(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """`mcse_quantile` at 0.5."""
    return mcse_quantile(x, 0.5, chain_axis=chain_axis, draw_axis=draw_axis, threads=threads)


def mcse_quantile(
    x: DrawsLike,
    prob: float,
    *,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Monte Carlo standard error of the quantile at `prob`, which needs no moments.

    It is half the width of a 68% interval of order statistics, so discrete draws often give 0.
    Otherwise like `mcse_mean`.
    """
    prob, thread_count = probability(prob), resolve_threads(threads)
    draws = checked_draws(x, chain_axis, draw_axis)
    return draws.arrange(draws.per_variable(lambda block: _half_width(block, prob, thread_count)))


def _half_width(block: Block, prob: float, threads: int) -> FloatArray:
    from scipy.special import betaincinv

    (ess,) = _core.statistics(block, [Statistic("ess_quantile", prob)], threads)
    size, known_ess = block.shape[0] * block.shape[1], np.nan_to_num(ess)
    lower, upper = (
        size * betaincinv(known_ess * prob + 1, known_ess * (1 - prob) + 1, level)
        for level in _ONE_SD_PROBABILITIES
    )
    ranks = np.stack([np.floor(lower), np.ceil(upper)], axis=1).clip(1, size).astype(np.int64) - 1
    ends = _core.order_statistics(block, ranks, threads) / 2
    return np.where(np.isnan(ess), np.nan, ends[:, 1] - ends[:, 0])
