"""Heidelberger and Welch's tests of stationarity and of accuracy."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mixwell import _core
from mixwell._base.arguments import level, positive
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.sizes import require_size
from mixwell._diagnostics.statistics import PerVariable, checked_draws
from mixwell.classic._spectrum import MIN_WINDOW
from mixwell.io._inputs import DrawsLike

_LARGEST_EXPONENT = -math.log(1e-5)
# Beyond this, the upper tail is far below the rounding error of the series.
_LARGEST_STATISTIC = 10.0


@dataclass(frozen=True, repr=False, eq=False)
class HeidelbergerWelch(Printed):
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
    """

    stationary: PerVariable
    dropped: PerVariable
    p_value: PerVariable
    accurate: PerVariable
    mean: PerVariable
    half_width: PerVariable


def heidelberger_welch(
    x: DrawsLike,
    *,
    alpha: float = 0.05,
    epsilon: float = 0.1,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> HeidelbergerWelch:
    """Drop tenths of each chain until the rest looks stationary, like coda's `heidel.diag`.

    Parameters
    ----------
    x : array_like, shape (chain, draw, ...), or any other form of draws
        At least 20 draws per chain.
    alpha : float
        The level of each Cramér-von Mises test.
    epsilon : float
        The largest half-width to accept, relative to the mean. A mean near 0 cannot meet it.
    chain_axis, draw_axis, threads
        As in `mixwell.rhat`.

    References
    ----------
    Heidelberger and Welch (1983), Operations Research 31(6).
    """
    critical, epsilon = _critical_value(level(alpha, "alpha")), positive(epsilon, "epsilon")
    draws, thread_count = checked_draws(x, chain_axis, draw_axis), resolve_threads(threads)
    require_size(draws, "heidelberger_welch", length=2 * MIN_WINDOW)
    statistic, dropped, mean, error = draws.per_variable(
        lambda block: _core.heidelberger_welch(block, critical, thread_count)
    )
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
    printout = Printout(meaning, draws.name_source, columns, dropped)
    return HeidelbergerWelch(*map(draws.arrange, columns.values()), printout=printout)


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
