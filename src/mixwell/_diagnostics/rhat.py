"""R-hat: do the chains agree?"""

from mixwell._diagnostics.forms import PerVariable, per_variable
from mixwell._diagnostics.statistics import Statistic, compute_one
from mixwell.io._inputs import DrawsLike


@per_variable
def rhat(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """Rank-normalised split R-hat: the larger of the bulk and the folded value.

    It detects chains that differ in location or scale, or drift, and copes with heavy tails.

    Parameters
    ----------
    x : array_like, shape (chain, draw, ...), or any other form of draws
        Warm-up removed. A dict of arrays, `Draws`, a path or another library's fit also works.
    chain_axis, draw_axis : int
        Where chains and draws lie in an array. Every other axis indexes variables.
    threads : int, optional
        Most threads to use. The result does not depend on it.

    Returns
    -------
    float or ndarray, shape (...)
        Near 1 when the chains agree; the usual limit is 1.01. Infinite if each chain is stuck at
        its own value. NaN for a constant or non-finite variable, or fewer than 4 draws per chain.

    References
    ----------
    Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), Bayesian Analysis 16(2).

    Examples
    --------
    >>> print(f"{rhat([[1, 3, 2, 4], [5, 7, 6, 8]]):.2f}")
    1.64
    """
    return compute_one(x, Statistic("rhat"), chain_axis, draw_axis, threads)


@per_variable
def rhat_basic(
    x: DrawsLike,
    *,
    split: bool = True,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """R-hat of the raw draws, which detects chains that differ in mean.

    Prefer `rhat`, which takes the same arguments. `split=False` compares whole chains rather
    than their halves, and so misses a drift that they share.

    Examples
    --------
    >>> print(f"{rhat_basic([[0, 1, 0, 1], [4, 5, 4, 5]]):.2f}")
    3.34
    """
    statistic = Statistic("rhat_basic" if split else "rhat_unsplit")
    return compute_one(x, statistic, chain_axis, draw_axis, threads)


@per_variable
def rhat_inf(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """R-hat-infinity: the largest local R-hat, which detects any difference in distribution.

    Every distinct draw is visited, and chains are not split. The arguments are those of `rhat`.

    Returns
    -------
    float or ndarray, shape (...)
        At 400 effective draws the usual limit is 1.01 for two chains, 1.02 for four and 1.03 for
        eight. Infinite if some value parts the chains completely. NaN for one chain.

    References
    ----------
    Moins, Arbel, Dutfoy and Girard (2025), Bayesian Analysis, doi:10.1214/23-BA1399.
    """
    return compute_one(x, Statistic("rhat_inf"), chain_axis, draw_axis, threads)
