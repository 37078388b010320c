"""The multivariate potential scale reduction factor."""

import math
from typing import Literal

import numpy as np

from mixwell.classic.checks import require_chains, require_draws
from mixwell.diagnostics.statistics import checked_draws
from mixwell.errors import InputError
from mixwell.inputs import DrawsLike
from mixwell.multivariate.joint_covariance import finite_values, scatter, standardize, whitener
from mixwell.threads import resolve_threads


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
        At least 2 chains, and at most 5,000 variables. Constant or linearly dependent variables
        raise an error that names them.
    formula : {"paper", "coda"}
        R's coda has the number of variables where the paper has the number of chains.
    chain_axis, draw_axis, threads
        As in `mixwell.rhat`. The matrix products use NumPy's own threads.

    Returns
    -------
    float
        The traditional limit is 1.1. Chance raises it with the number of variables. NaN if a
        draw is not finite.

    References
    ----------
    Brooks and Gelman (1998), Journal of Computational and Graphical Statistics 7(4).
    """
    if formula not in ("paper", "coda"):
        raise InputError(f'formula is {formula!r}; give "paper" or "coda"')
    draws = checked_draws(x, chain_axis, draw_axis)
    chains, length, variables = draws.shape
    require_chains(draws, "mpsrf", "mixwell.rhat")
    least = max(math.ceil(variables / chains) + 1, 4)
    require_draws(draws, least, f"mpsrf of {variables:,} variables", "select fewer")
    if (values := finite_values(draws, "mpsrf", resolve_threads(threads))) is None:
        return math.nan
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
