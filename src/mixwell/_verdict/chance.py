"""The division of `alpha`, and how far apart chance puts healthy chains.

It avoids SciPy, whose import would double the time of a check.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from mixwell._base.types import FloatArray
from mixwell._diagnostics.tails import (
    chi_square_limit,
    chi_square_tail,
    limit_of,
    peak_limit,
    undiscounted,
)
from mixwell._verdict.tuning import TUNING

Mode: TypeAlias = Literal["long", "nested", "both"]
"""Chains are compared one by one, as superchains, or in both ways."""

_ON_REQUEST = {"rstar": 0.25, "dependence": 0.25}
SHARES: dict[Mode, dict[str, float]] = {
    "long": {
        "bulk": 0.25,
        "folded": 0.25,
        "shape": 0.25,
        "start": 0.03,
        "end": 0.01,
        "spread": 0.07,
        "shift": 0.07,
        "correlation": 0.07,
        **_ON_REQUEST,
    },
    "nested": {"nested": 0.72, "drift": 0.239, "in_turn": 0.001, "start": 0.03, "end": 0.01}
    | _ON_REQUEST,
    "both": {
        "bulk": 0.2,
        "folded": 0.2,
        "shape": 0.2,
        "start": 0.03,
        "end": 0.01,
        "nested": 0.27,
        "drift": 0.089,
        "in_turn": 0.001,
        **_ON_REQUEST,
    },
}
"""Each test's share of `alpha`. They add up to 1; those of `joint=True` come on top."""


def warning_level(level: float) -> float:
    return min(level * TUNING.warning_reach, 0.5)


def fewest_tested(variables: int) -> int:
    return max(int(variables // TUNING.variables_per_tested), 1)


@lru_cache
def floors(level: float, chains: int, draws: int) -> tuple[float, float]:
    """Give the R-hat and the likelihood ratio below which no test fires at `level`."""
    size, half, degrees = chains * draws, draws // 2, 2 * chains - 1
    if chains == 1 or half < 2:
        return 0, 0
    one = np.ones(())
    rhat = undiscounted(chi_square_limit(level, degrees), one, degrees, size)
    peak = undiscounted(peak_limit(level, chains - 1, size), one, chains - 1, size)
    return math.sqrt((rhat / degrees + half - 1) / half), float(peak)


def for_each_fit(limit: Callable[[float], float], levels: FloatArray | float) -> Any:
    """Turn each fit's level into a limit."""
    if isinstance(levels, float):
        return limit(levels)
    distinct, places = np.unique(levels, return_inverse=True)
    return np.array([limit(level) for level in distinct.tolist()])[places].reshape(levels.shape)


def rhat_chi_square(rhat: FloatArray | float, chains: int, draws: int) -> FloatArray:
    """Turn a split R-hat into the statistic that is chi-square for independent draws."""
    length = draws // 2
    return np.asarray((2 * chains - 1) * np.maximum(length * np.square(rhat) - (length - 1), 0))


def tolerance(length: int, time: FloatArray) -> FloatArray:
    """Give the factor by which harmless differences between pieces of this length raise a test."""
    return np.asarray(1 + length * TUNING.harmless_sds**2 / time)


def rhat_tails(rhat: float, times: FloatArray, chains: int, draws: int) -> FloatArray:
    """Give the chance that an R-hat is above `rhat`, for each autocorrelation time."""
    threshold = float(rhat_chi_square(rhat, chains, draws))
    steps, places = np.unique(np.round(np.log(times) * 20), return_inverse=True)
    degrees = 2 * chains - 1
    tails = [chi_square_tail(threshold / math.exp(step / 20), degrees) for step in steps.tolist()]
    return np.array(tails)[places].reshape(times.shape)


@lru_cache
def normal_limit(level: float) -> float:
    """Give the value that a standard normal exceeds with probability `level`."""
    return limit_of(lambda value: math.erfc(value / math.sqrt(2)) / 2, level)


def t_limit(level: float, degrees: int) -> float:
    """The same for Student's t, by Wallace's (1959) bound, which is within 3% from 8 degrees."""
    deviate = normal_limit(level) * (8 * degrees + 3) / (8 * degrees + 1)
    return math.sqrt(degrees * math.expm1(deviate**2 / degrees))
