"""Monte Carlo standard errors: how far could an estimate be off by chance?"""

from __future__ import annotations

from numpy.typing import ArrayLike

from mixwell._base.help import shared_help
from mixwell._base.types import Names
from mixwell._diagnostics.forms import PerVariable, per_variable
from mixwell._diagnostics.statistics import Statistic, compute_at, compute_one
from mixwell.io._inputs import DrawsLike

_RETURNS = """
float or ndarray, shape (...)
    In the variable's units. Report only the digits that twice this leaves alone. NaN for a
    constant or non-finite variable, or fewer than 12 draws per chain."""


@per_variable
@shared_help(mcse=_RETURNS)
def mcse_mean(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Monte Carlo standard error of the mean: how far would another run's mean lie from it?

    It is the sd over the square root of `ess_mean`. It holds only if the chains have converged
    and the variance exists, that is, if `pareto_khat` is below 0.5.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $mcse

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{mcse_mean(tau):.2f}")
    0.18
    """
    return compute_one(
        x, Statistic("mcse_mean"), chain_axis, draw_axis, variables, exclude, burnin, threads
    )


@per_variable
@shared_help(mcse=_RETURNS)
def mcse_sd(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Monte Carlo standard error of the standard deviation.

    It needs a fourth moment, that is, a `pareto_khat` below 0.25.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $mcse

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{mcse_sd(tau):.2f}")
    0.13
    """
    return compute_one(
        x, Statistic("mcse_sd"), chain_axis, draw_axis, variables, exclude, burnin, threads
    )


@per_variable
@shared_help(mcse=_RETURNS)
def mcse_median(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Monte Carlo standard error of the median, which needs no moments.

    It is half the width of a 68% interval of order statistics, so discrete draws often give 0.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $mcse

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{mcse_median(tau):.2f}")
    0.17
    """
    return compute_at(
        x, 0.5, "mcse_quantile", chain_axis, draw_axis, variables, exclude, burnin, threads
    )


@per_variable
@shared_help(mcse=_RETURNS)
def mcse_quantile(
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
    """Monte Carlo standard error of quantiles, such as the ends of an interval.

    It is half the width of a 68% interval of order statistics. So it needs no moments, and
    discrete draws often give 0.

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
    $mcse

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> mcse_quantile(tau, [0.05, 0.95]).round(2).tolist()
    [0.1, 0.43]
    """
    return compute_at(
        x, prob, "mcse_quantile", chain_axis, draw_axis, variables, exclude, burnin, threads
    )
