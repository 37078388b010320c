"""The multivariate potential scale reduction factor."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from mixwell._base.arguments import one_of
from mixwell._base.help import shared_help
from mixwell._base.types import Names
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell.io._inputs import DrawsLike
from mixwell.multivariate._joint_covariance import finite_values, scatter, standardize, whitener


@shared_help()
def mpsrf(
    x: DrawsLike,
    *,
    formula: Literal["paper", "coda"] = "paper",
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> float:
    """Find the largest Gelman-Rubin shrink factor of any linear combination of the variables.

    It needs 2 chains, and takes at most 5,000 variables. Non-finite, constant or linearly
    dependent ones raise an error that names them. The matrix products use NumPy's own threads.

    Parameters
    ----------
    $x
    formula : {"paper", "coda"}
        R's coda has the number of variables where the paper has the number of chains. By default
        coda also uses only the last half of each chain: to match it, drop the first half too.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float
        The traditional limit is 1.1. Chance raises it with the number of variables.

    References
    ----------
    $brooks_1998

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000, 3))
    >>> x[0] += 0.5
    >>> print(f"{mpsrf(x):.2f}")
    1.12
    """
    one_of(formula, "formula", ("paper", "coda"))
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    chains, length, count = draws.shape
    least = max(math.ceil(count / chains) + 1, 4)
    require_size(draws, f"mpsrf of {count:,} variables", chains=2, length=least)
    values = finite_values(draws, "mpsrf", threads)
    standardize(values)
    # Going through each chain's first draw leaves exact zeros where the chain is constant.
    firsts = values[:, :1].copy()
    values -= firsts
    shifts = values.mean(axis=1, keepdims=True)
    values -= shifts
    within = scatter(values) / (chains * (length - 1))
    means = (firsts + shifts)[:, 0] @ whitener(within, draws.names, "the covariance within chains")
    largest = np.linalg.norm(means - means.mean(axis=0), 2) ** 2 / (chains - 1)
    inflation = 1 + 1 / (chains if formula == "paper" else count)
    return math.sqrt((length - 1) / length + inflation * largest)
