"""The highest-density interval."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from mixwell._base.help import shared_help
from mixwell._base.types import Names
from mixwell._diagnostics.entry import draws_for_figures
from mixwell._diagnostics.forms import PerVariable, per_variable
from mixwell._diagnostics.statistics import Statistic, compute, probability
from mixwell.io._inputs import DrawsLike

USUAL_PROB = 0.9


def hdi_statistics(prob: float) -> dict[str, Statistic]:
    return {name: Statistic(name, prob) for name in ("hdi_lower", "hdi_upper")}


@per_variable
@shared_help()
def hdi(
    x: DrawsLike,
    prob: float = USUAL_PROB,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Find the narrowest interval that holds a share `prob` of the draws, over all chains.

    For a skewed variable it stays near the mode, unlike an interval between two quantiles. It is
    one interval even if there are several modes, and its ends are noisier than quantiles.

    Parameters
    ----------
    $x
    prob : float
        The share of the draws, from 0 to 1.
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    ndarray, shape (..., 2)
        The lower and the upper end, which are both draws. NaN for a variable with a non-finite
        draw. A dict or labelled data gives the same.

    Examples
    --------
    >>> mixwell.hdi([[0, 1, 2, 4], [3, 9, 20, 50]], prob=0.5)
    array([0., 4.])
    """
    wanted = hdi_statistics(probability(prob))
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    ends = np.stack(list(compute(draws, wanted, threads).values()))
    return _with_ends_last(draws.arrange(ends, ("bound",)))


def _with_ends_last(ends: Any) -> Any:
    if isinstance(ends, np.ndarray):
        return np.moveaxis(ends, 0, -1)
    if hasattr(ends, "assign_coords"):
        is_set = isinstance(ends, Mapping)
        dim = (next(iter(ends.values())) if is_set else ends).dims[0]
        return ends.assign_coords({dim: ["lower", "upper"]}).transpose(..., dim)
    return {name: _with_ends_last(values) for name, values in ends.items()}
