"""The multivariate potential scale reduction factor."""

import math
from typing import Literal

import numpy as np

from mixwell._base.arguments import one_of
from mixwell._diagnostics.sizes import require_size
from mixwell._diagnostics.statistics import checked_draws
from mixwell.io._inputs import DrawsLike
from mixwell.multivariate._joint_covariance import finite_values, scatter, standardize, whitener


def mpsrf(
    x: DrawsLike,
    *,
    formula: Literal["paper", "coda"] = "paper",
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> float:
    """Find the largest Gelman-Rubin shrink factor of any linear combination of the variables.

    Parameters
    ----------
    x : array_like, shape (chain, draw, ...), or any other form of draws
        At least 2 chains, and at most 5,000 variables. Non-finite, constant or linearly dependent
        ones raise an error that names them.
    formula : {"paper", "coda"}
        R's coda has the number of variables where the paper has the number of chains.
    chain_axis, draw_axis, threads
        As in `mixwell.rhat`. The matrix products use NumPy's own threads.

    Returns
    -------
    float
        The traditional limit is 1.1. Chance raises it with the number of variables.

    References
    ----------
    Brooks and Gelman (1998), Journal of Computational and Graphical Statistics 7(4).
    """
    one_of(formula, "formula", ("paper", "coda"))
    draws = checked_draws(x, chain_axis, draw_axis)
    chains, length, variables = draws.shape
    least = max(math.ceil(variables / chains) + 1, 4)
    require_size(draws, f"mpsrf of {variables:,} variables", chains=2, length=least)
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
    inflation = 1 + 1 / (chains if formula == "paper" else variables)
    return math.sqrt((length - 1) / length + inflation * largest)
