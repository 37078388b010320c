"""Pareto k: which moments exist?"""

from typing import Literal

from mixwell._base.arguments import one_of
from mixwell._diagnostics.statistics import PerVariable, Statistic, compute_one
from mixwell.io._inputs import DrawsLike


def pareto_khat(
    x: DrawsLike,
    *,
    tail: Literal["both", "left", "right"] = "both",
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Shape of a generalised Pareto fit to a tail. Moments of order 1/k and above do not exist.

    Parameters
    ----------
    tail : {"both", "left", "right"}
        "both" gives the larger value. The other arguments are those of `rhat`.

    Returns
    -------
    float or ndarray, shape (...)
        From 0.5 the variance, and so `mcse_mean`, is in doubt; from 0.7 the mean is unreliable.
        NaN if the tails are tied or there are fewer than 10 draws.

    References
    ----------
    Vehtari, Simpson, Gelman, Yao and Gabry (2024), Journal of Machine Learning Research 25(72).
    """
    one_of(tail, "tail", ("both", "left", "right"))
    return compute_one(x, Statistic(f"pareto_{tail}"), chain_axis, draw_axis, threads)
