"""Heidelberger and Welch's tests of stationarity and of accuracy."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic

import numpy as np

from mixwell import _core
from mixwell._base.arguments import level, positive
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray, Names
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printout
from mixwell._diagnostics.results import JudgedVariables
from mixwell.classic._spectrum import MIN_WINDOW, outcome_of_windows
from mixwell.io._inputs import DrawsLike

_LARGEST_EXPONENT = -math.log(1e-5)
# Beyond this, the upper tail is far below the rounding error of the series.
_LARGEST_STATISTIC = 10.0


@dataclass(frozen=True, repr=False, eq=False)
class HeidelbergerWelch(JudgedVariables, Generic[Form]):
    """The tests of each chain, shaped (chain, ...).

    Attributes
    ----------
    stationary : ndarray of bool
        Whether the chain passed after losing at most 40% of its draws. False for a constant or
        non-finite chain.
    dropped : ndarray
        The draws left out before it passed. NaN unless `stationary`.
    p_value : ndarray
        Of the test that passed, or else of the last one.
    accurate : ndarray of bool
        Whether it is `stationary`, and `half_width` is within `epsilon` times the mean.
    mean, half_width : ndarray
        A 95% interval from the draws that were kept. NaN unless `stationary`.
    outcome : {"pass", "fail", "inconclusive"}
        Whether all chains are stationary as they were given, with nothing dropped. The result is
        true in an `if` only on a pass.
    """

    stationary: Form
    dropped: Form
    p_value: Form
    accurate: Form
    mean: Form
    half_width: Form


@of_arrays(HeidelbergerWelch[Array])
@shared_help()
def heidelberger_welch(
    x: DrawsLike,
    *,
    alpha: float = 0.05,
    epsilon: float = 0.1,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> HeidelbergerWelch[Any]:
    """Drop tenths of each chain until the rest looks stationary, like coda's `heidel.diag`.

    It then asks whether the rest fixes the mean well enough. It works on one chain, of 20 draws
    or more, and cannot see that chains disagree.

    Parameters
    ----------
    $x
    alpha : float
        The level of each Cramér-von Mises test. All chains and variables share it in `outcome`.
    epsilon : float
        The largest half-width to accept, relative to the mean. A mean near 0 cannot meet it.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    HeidelbergerWelch
        The two tests of each chain and variable, and the outcome.

    References
    ----------
    $heidelberger_1983

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(2, 1000))
    >>> x[0, :100] += 1
    >>> result = heidelberger_welch(x)
    >>> result.dropped.tolist(), result.outcome
    ([100.0, 0.0], 'fail')
    """
    critical, epsilon = _critical_value(level(alpha, "alpha")), positive(epsilon, "epsilon")
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    require_size(draws, "heidelberger_welch", length=2 * MIN_WINDOW)

    def examine(block: Block) -> FloatArray:
        figures = _core.heidelberger_welch(block, critical, thread_count)
        whole, was_cut = figures[:1].copy(), (figures[1] != 0).any(axis=0)
        if was_cut.any():
            # With no critical value, the test of the whole chain is the one that is reported.
            uncut = _core.heidelberger_welch(block[:, :, was_cut], math.inf, thread_count)
            whole[:, :, was_cut] = uncut[:1]
        return np.concatenate([figures, whole])

    statistic, dropped, mean, error, whole = draws.per_variable(examine)
    p_value, half_width = cramer_von_mises_tail(statistic), 1.96 * error
    columns = {
        "stationary": statistic < critical,
        "dropped": dropped,
        "p_value": p_value,
        "accurate": half_width <= epsilon * np.abs(mean),
        "mean": mean,
        "half_width": half_width,
    }
    meaning = (
        "Heidelberger-Welch: whether a chain is stationary once its first draws are dropped, and "
        f"whether its mean is then known to within {100 * epsilon:g}%."
    )
    printout = Printout(
        meaning, draws.name_source, columns, dropped, chain_labels=draws.provenance.chain_labels
    )
    # The spectrum is that of the last half, but this statistic leans on it harder than a z does.
    window = draws.n_draws / 4
    outcome = outcome_of_windows(draws, cramer_von_mises_tail(whole), alpha, window, thread_count)
    return HeidelbergerWelch(
        *map(draws.arrange, columns.values()), printout=printout, outcome=outcome
    )


def cramer_von_mises_tail(statistic: FloatArray) -> FloatArray:
    """Return the upper tail of the limiting law, by the series of Anderson and Darling (1952)."""
    from scipy.special import kv

    is_large = statistic > _LARGEST_STATISTIC
    q = np.where(is_large, np.nan, np.maximum(statistic, 1e-3))
    total, weight, index = 0 * q, 1 / math.pi, 0
    while (counts := (exponent := (4 * index + 1) ** 2 / (16 * q)) <= _LARGEST_EXPONENT).any():
        u = exponent[counts]
        total[counts] += weight * np.sqrt((4 * index + 1) / q[counts]) * np.exp(-u) * kv(0.25, u)
        weight, index = weight * (index + 0.5) / (index + 1), index + 1
    return np.where(is_large, 0, np.maximum(1 - total, 0))


@lru_cache
def _critical_value(alpha: float) -> float:
    from scipy.optimize import brentq

    def excess(statistic: float) -> float:
        return float(cramer_von_mises_tail(np.array([statistic]))[0]) - alpha

    return float(brentq(excess, 0, 2 * _LARGEST_STATISTIC, xtol=1e-14))
