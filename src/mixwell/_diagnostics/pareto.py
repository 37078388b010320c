"""Pareto k: which moments exist?"""

from __future__ import annotations

from typing import Literal

from mixwell._base.arguments import one_of
from mixwell._base.help import shared_help
from mixwell._base.types import Names
from mixwell._diagnostics.forms import PerVariable, per_variable
from mixwell._diagnostics.statistics import Statistic, compute_one
from mixwell.io._inputs import DrawsLike


@per_variable
@shared_help()
def pareto_khat(
    x: DrawsLike,
    *,
    tail: Literal["both", "left", "right"] = "both",
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Pareto k: are the tails so heavy that the mean or the variance does not exist?

    It is the shape of a generalised Pareto fit to a tail. Moments of order 1/k and above do not
    exist.

    Parameters
    ----------
    $x
    tail : {"both", "left", "right"}
        "both" gives the larger value.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float or ndarray, shape (...)
        From 0.5 the variance, and so `mcse_mean`, is in doubt; from 0.7 the mean is unreliable.
        NaN if the tails are tied or there are fewer than 10 draws.

    References
    ----------
    $vehtari_2024

    Examples
    --------
    >>> cauchy = np.random.default_rng(1).standard_cauchy((4, 10_000))
    >>> print(f"{pareto_khat(cauchy):.1f}")
    1.0
    """
    one_of(tail, "tail", ("both", "left", "right"))
    return compute_one(
        x, Statistic(f"pareto_{tail}"), chain_axis, draw_axis, variables, exclude, burnin, threads
    )
