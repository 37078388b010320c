"""Effective sample size: how many independent draws are these worth?"""

from mixwell._diagnostics.statistics import (
    PerVariable,
    Statistic,
    compute_one,
    probability,
    probability_pair,
)
from mixwell.io._inputs import DrawsLike


def ess_bulk(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """Effective sample size of the rank-normalised draws, for the centre of the distribution.

    The arguments are those of `rhat`.

    Returns
    -------
    float or ndarray, shape (...)
        Over all chains; aim for 400 or more. Antithetic chains can exceed their S draws, up to
        S log10(S). NaN for a constant or non-finite variable, or fewer than 12 draws per chain.

    References
    ----------
    Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), Bayesian Analysis 16(2).
    """
    return compute_one(x, Statistic("ess_bulk"), chain_axis, draw_axis, threads)


def ess_tail(
    x: DrawsLike,
    *,
    probs: tuple[float, float] = (0.05, 0.95),
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """The smaller `ess_quantile` at the two `probs`. Otherwise like `ess_bulk`."""
    statistic = Statistic("ess_tail", *probability_pair(probs, "probs"))
    return compute_one(x, statistic, chain_axis, draw_axis, threads)


def ess_mean(
    x: DrawsLike,
    *,
    split: bool = True,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the mean, from the raw draws. Otherwise like `ess_bulk`.

    `split=False` keeps the chains whole, and then needs only 6 draws per chain.
    """
    statistic = Statistic("ess_mean" if split else "ess_unsplit")
    return compute_one(x, statistic, chain_axis, draw_axis, threads)


def ess_sd(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """Effective sample size for the sd, from squared deviations. Otherwise like `ess_bulk`."""
    return compute_one(x, Statistic("ess_sd"), chain_axis, draw_axis, threads)


def ess_median(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """`ess_quantile` at 0.5."""
    return compute_one(x, Statistic("ess_quantile", 0.5), chain_axis, draw_axis, threads)


def ess_quantile(
    x: DrawsLike,
    prob: float,
    *,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the quantile Q at `prob`. Otherwise like `ess_bulk`.

    It is that of the indicator x <= Q, or of x < Q where Q is the largest draw.
    """
    statistic = Statistic("ess_quantile", probability(prob))
    return compute_one(x, statistic, chain_axis, draw_axis, threads)


def ess_interval(
    x: DrawsLike,
    lower: float,
    upper: float,
    *,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the mass between the quantiles at `lower` and `upper`.

    It is that of the indicator Q(lower) < x <= Q(upper); `lower=0` includes the smallest draw.
    NaN if ties leave the interval empty. Otherwise like `ess_bulk`.
    """
    statistic = Statistic("ess_interval", *probability_pair((lower, upper), "(lower, upper)"))
    return compute_one(x, statistic, chain_axis, draw_axis, threads)
