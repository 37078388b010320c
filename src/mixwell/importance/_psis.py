"""Pareto smoothing of importance ratios."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
from numpy.typing import ArrayLike

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import counted
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printout
from mixwell._diagnostics.results import JudgedVariables
from mixwell._diagnostics.weights import pareto_k_limit
from mixwell._draws.arrays import real_array
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike


@dataclass(frozen=True, repr=False, eq=False)
class Psis(JudgedVariables, Generic[Form]):
    """What `psis` returns. It is true in an `if` only when every Pareto k is within the limit.

    Attributes
    ----------
    log_weights : ndarray, shape (chain, draw, ...)
        Smoothed, and normalised so that the weights of each variable sum to one.
    pareto_k : float or ndarray, shape (...)
        Infinite if the tail is too short or too tied to fit, and minus infinity for equal ratios.
    ess : float or ndarray, shape (...)
        `r_eff` over the sum of the squared weights.
    k_limit : float
        The lesser of 0.7 and 1 - 1 / log10 of the number of draws.
    outcome : {"pass", "fail"}
    """

    log_weights: Form
    pareto_k: Form
    ess: Form
    k_limit: float


@of_arrays(Psis[Array])
@shared_help()
def psis(
    log_ratios: DrawsLike,
    r_eff: ArrayLike | None = 1.0,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Psis[Any]:
    """Steady importance weights by a Pareto fit to the largest, and say if they can be relied on.

    Parameters
    ----------
    log_ratios : array_like, shape (chain, draw, ...), or any other form of draws
        The log of the target's density over the proposal's, up to a constant. Minus infinity is
        a weight of zero. NaN or infinity gives that variable NaN, and fails.
    r_eff : float or array_like, shape (...), or None
        The ESS of the ratios over the number of draws. The default suits independent draws.
        For MCMC draws give None, which estimates it.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    Psis

    References
    ----------
    $vehtari_2024

    Examples
    --------
    >>> draws = np.random.default_rng(1).normal(size=(4, 1000))
    >>> psis(0.5 * draws).outcome  # The target is half an sd away.
    'pass'
    >>> psis(4 * draws).outcome
    'fail'
    """
    draws, thread_count = (
        checked_draws(log_ratios, chain_axis, draw_axis, variables, exclude, burnin),
        resolve_threads(threads),
    )
    efficiencies = checked_efficiencies(r_eff, draws)
    log_weights = np.empty((draws.n_variables, *draws.shape[:2]))
    figures = np.empty((4, draws.n_variables))
    for part, block in draws.blocks():
        figures[:, part] = _core.psis(block, efficiencies[part], log_weights[part], thread_count)
    (k, ess), limit = figures[:2], pareto_k_limit(draws.n_chains * draws.n_draws)
    failures = np.count_nonzero(~(k <= limit))
    meaning = (
        f"Pareto smoothing: k is above {limit:.2f} or undefined for {failures:,} of "
        f"{counted(len(k), 'variable')}."
    )
    return Psis(
        draws.arrange(log_weights.transpose(1, 2, 0)),
        draws.arrange(k),
        draws.arrange(ess),
        limit,
        printout=Printout(
            meaning, draws.name_source, {"pareto_k": k, "ess": ess}, k, {"pareto_k": ".2f"}
        ),
        outcome="fail" if failures else "pass",
    )


def checked_efficiencies(r_eff: ArrayLike | None, draws: Draws) -> FloatArray:
    """Give one efficiency for each variable, or NaN where the kernel is to estimate it."""
    if r_eff is None:
        return np.full(draws.n_variables, np.nan)
    values = real_array(r_eff, "r_eff").ravel()
    if len(values) not in (1, draws.n_variables) or not ((values > 0) & (values < np.inf)).all():
        raise InputError(
            f"r_eff is {r_eff!r:.60}; give one finite number above 0, or {draws.n_variables:,} "
            "of them, or None to estimate it"
        )
    return np.broadcast_to(values.astype(np.float64), draws.n_variables)
