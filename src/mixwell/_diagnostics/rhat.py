"""R-hat: do the chains agree?"""

from __future__ import annotations

from mixwell._base.help import shared_help
from mixwell._base.types import Names
from mixwell._diagnostics.forms import PerVariable, per_variable
from mixwell._diagnostics.statistics import Statistic, compute_one
from mixwell.io._inputs import DrawsLike


@per_variable
@shared_help()
def rhat(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """R-hat: do the chains agree with one another, and each with itself?

    It compares the spread of all draws with that within half chains, on ranks, and is the larger
    of the bulk and the folded value. It detects chains that differ in location or scale, or
    drift, and copes with heavy tails.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float or ndarray, shape (...)
        Near 1 when the chains agree; the usual limit is 1.01. Infinite if each chain is stuck at
        its own value. NaN for a constant or non-finite variable, or fewer than 4 draws per chain.

    See Also
    --------
    diagnose : The verdict, which allows for the number of variables.

    References
    ----------
    $vehtari_2021

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{rhat(tau):.3f}")
    1.010
    """
    return compute_one(
        x, Statistic("rhat"), chain_axis, draw_axis, variables, exclude, burnin, threads
    )


@per_variable
@shared_help()
def rhat_basic(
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
    """R-hat of the raw draws, which detects chains that differ in mean.

    Prefer `rhat`, which also copes with heavy tails and unequal scales.

    Parameters
    ----------
    $x
    split : bool
        Compare half chains. Whole chains hide a drift that they share.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float or ndarray, shape (...)
        Near 1 when the means agree; the usual limit is 1.01. NaN for a constant or non-finite
        variable, or too few draws or chains to compare.

    References
    ----------
    $gelman_1992

    Examples
    --------
    >>> print(f"{rhat_basic([[0, 1, 0, 1], [4, 5, 4, 5]]):.2f}")
    3.34
    """
    statistic = Statistic("rhat_basic" if split else "rhat_unsplit")
    return compute_one(x, statistic, chain_axis, draw_axis, variables, exclude, burnin, threads)


@per_variable
@shared_help()
def rhat_inf(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """R-hat-infinity: the largest local R-hat, which detects any difference in distribution.

    Every distinct draw is visited, and chains are not split.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float or ndarray, shape (...)
        At 400 effective draws the usual limit is 1.01 for two chains, 1.02 for four and 1.03 for
        eight. Infinite if some value parts the chains completely. NaN for one chain.

    See Also
    --------
    rhat_inf_test : The same with its limit and p-value.
    local_rhat : Where the chains differ.

    References
    ----------
    $moins_2025

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{rhat_inf(tau):.2f}")
    1.02
    """
    return compute_one(
        x, Statistic("rhat_inf"), chain_axis, draw_axis, variables, exclude, burnin, threads
    )
