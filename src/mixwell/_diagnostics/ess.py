"""Effective sample size: how many independent draws are these worth?"""

from __future__ import annotations

from numpy.typing import ArrayLike

from mixwell._base.help import shared_help
from mixwell._base.types import Names
from mixwell._diagnostics.forms import PerVariable, per_variable
from mixwell._diagnostics.statistics import (
    Statistic,
    compute_at,
    compute_one,
    probability_pair,
)
from mixwell.io._inputs import DrawsLike

_RETURNS = """
float or ndarray, shape (...)
    Over all chains; aim for 400 or more. Antithetic chains can exceed their S draws, up to
    S log10(S). NaN for a constant or non-finite variable, or fewer than 12 draws per chain."""


@per_variable
@shared_help(ess=_RETURNS)
def ess_bulk(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the centre: how many independent draws are these worth?

    It says whether means, medians and R-hat can be trusted. It uses the ranks of split chains,
    so it copes with heavy tails, and falls when the chains disagree.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $ess

    See Also
    --------
    ess_tail : The same for the ends of intervals.

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{ess_bulk(tau):.0f}")
    173
    """
    return compute_one(
        x, Statistic("ess_bulk"), chain_axis, draw_axis, variables, exclude, burnin, threads
    )


@per_variable
@shared_help(ess=_RETURNS)
def ess_tail(
    x: DrawsLike,
    *,
    probs: tuple[float, float] = (0.05, 0.95),
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the tails: can the ends of an interval be trusted?

    It is the smaller `ess_quantile` at two probabilities. It falls when a chain sticks in a
    tail, or the chains differ in scale, which `ess_bulk` can miss.

    Parameters
    ----------
    $x
    probs : (float, float)
        The two probabilities, the smaller first.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $ess

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{ess_tail(tau):.0f}")
    108
    """
    statistic = Statistic("ess_tail", *probability_pair(probs, "probs"))
    return compute_one(x, statistic, chain_axis, draw_axis, variables, exclude, burnin, threads)


@per_variable
@shared_help(ess=_RETURNS)
def ess_mean(
    x: DrawsLike,
    *,
    split: bool = True,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the mean, from which `mcse_mean` follows.

    It uses the raw draws, so it needs a finite variance. To judge a run, prefer `ess_bulk`.

    Parameters
    ----------
    $x
    split : bool
        Compare half chains, which shows drift. Whole chains need only 6 draws each.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $ess

    References
    ----------
    $vehtari_2021

    $geyer_1992

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{ess_mean(tau):.0f}")
    323
    """
    statistic = Statistic("ess_mean" if split else "ess_unsplit")
    return compute_one(x, statistic, chain_axis, draw_axis, variables, exclude, burnin, threads)


@per_variable
@shared_help(ess=_RETURNS)
def ess_sd(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the standard deviation, from the squared deviations.

    An antithetic sampler, such as NUTS, often has far less of it than of `ess_mean`.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $ess

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{ess_sd(tau):.0f}")
    1184
    """
    return compute_one(
        x, Statistic("ess_sd"), chain_axis, draw_axis, variables, exclude, burnin, threads
    )


@per_variable
@shared_help(ess=_RETURNS)
def ess_median(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the median, which needs no moments.

    It is that of the indicator of a draw at or below the median.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $ess

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{ess_median(tau):.0f}")
    355
    """
    return compute_one(
        x,
        Statistic("ess_quantile", 0.5),
        chain_axis,
        draw_axis,
        variables,
        exclude,
        burnin,
        threads,
    )


@per_variable
@shared_help(ess=_RETURNS)
def ess_quantile(
    x: DrawsLike,
    prob: float | ArrayLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for quantiles, which shows where in a distribution mixing is slow.

    For the quantile Q it is that of the indicator x <= Q, or of x < Q if Q is the largest draw.

    Parameters
    ----------
    $x
    $probabilities
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $ess

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> ess_quantile(tau, [0.05, 0.5, 0.95]).round().tolist()
    [108.0, 355.0, 1097.0]
    """
    return compute_at(
        x, prob, "ess_quantile", chain_axis, draw_axis, variables, exclude, burnin, threads
    )


@per_variable
@shared_help(ess=_RETURNS)
def ess_interval(
    x: DrawsLike,
    lower: float,
    upper: float,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Effective sample size for the mass between two quantiles, which finds a sticky region.

    It is that of the indicator Q(lower) < x <= Q(upper), and NaN if ties leave that empty.

    Parameters
    ----------
    $x
    lower, upper : float
        The probabilities of the two quantiles. `lower=0` includes the smallest draw.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $ess

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{ess_interval(tau, 0, 0.1):.0f}")
    150
    """
    statistic = Statistic("ess_interval", *probability_pair((lower, upper), "(lower, upper)"))
    return compute_one(x, statistic, chain_axis, draw_axis, variables, exclude, burnin, threads)
