"""Exact leave-one-out figures, from a fit that was made without the observation."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.errors import InputError
from mixwell._base.types import FloatArray
from mixwell._diagnostics.statistics import Statistic, compute_all
from mixwell._draws.arrays import chains_first
from mixwell._draws.draws import Draws

Refit: TypeAlias = Callable[[int], ArrayLike]

_FIGURES = [Statistic(name) for name in ("mean", "mcse_mean", "ess_mean")]


def put_exact(figures: Mapping[str, FloatArray], row: int, refit: Refit, threads: int) -> float:
    """Replace one observation's figures, and give the effective draws of its new likelihood."""
    label = f"refit({row})"
    log_lik = chains_first(refit(row), label).astype(np.float64)
    if log_lik.ndim != 2 or not np.isfinite(log_lik.max(initial=-np.inf)):
        raise InputError(
            f"{label} has shape {log_lik.shape}, or is not finite; give the log likelihood of that "
            "one observation in each draw, as (chain, draw)"
        )
    highest = log_lik.max()
    likelihood = np.exp(log_lik - highest)
    [mean], [mcse], [ess] = compute_all(Draws(likelihood), _FIGURES, threads)
    elpd = highest + np.log(mean)
    figures["p"][row] += figures["elpd"][row] - elpd
    figures["elpd"][row], figures["mcse"][row] = elpd, mcse / mean
    # No importance weights enter an exact value.
    figures["pareto_k"][row], figures["ess"][row] = -np.inf, ess
    # A mean that rests on a few large values is as weak as one of a few draws.
    return float(np.minimum(ess, likelihood.sum() ** 2 / np.square(likelihood).sum()))
