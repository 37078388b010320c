"""Tails of the chi-square laws that tests of agreement between chains follow, without SciPy."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from mixwell._base.types import FloatArray

# An autocorrelation time from E effective draws is about as noisy as a variance from E / 6.
_EFFECTIVE_DRAWS_PER_DEGREE = 6
# How far into the tails the process counts as continuous; fitted to shuffles of chain labels.
_FITTED_REACH = 0.35


def chi_square_tail(value: float, degrees: int) -> float:
    """P(chi-square > value) by the saddlepoint formula, which stays accurate far into the tail."""
    if value <= 0:
        return 1.0
    excess = value - degrees
    if abs(excess) < 1e-3 * degrees:
        deviate = (excess + 2 / 3) / math.sqrt(2 * degrees)
    else:
        root = math.copysign(math.sqrt(excess - degrees * math.log(value / degrees)), excess)
        deviate = root + math.log(excess / math.sqrt(2 * degrees) / root) / root
    return math.erfc(deviate / math.sqrt(2)) / 2


def peak_tail(value: float, degrees: int, size: int) -> float:
    """P(the largest chi-square over all cuts of `size` independent sorted draws > value).

    This is the boundary-crossing approximation for a chi-square process (Miller and Siegmund
    1982), over the cuts that have enough draws beyond them to matter.
    """
    if value <= degrees:
        return 1.0
    half = degrees / 2
    density = math.exp(half * math.log(value / 2) - value / 2 - math.lgamma(half))
    drift = 1 - degrees / value
    crossings = density * drift * 2 * math.log1p(_FITTED_REACH * size / (value * drift**2))
    return min(1.0, crossings + chi_square_tail(value, degrees))


@lru_cache
def chi_square_limit(level: float, degrees: int) -> float:
    return limit_of(lambda value: chi_square_tail(value, degrees), level, degrees)


@lru_cache
def peak_limit(level: float, degrees: int, size: int) -> float:
    return limit_of(lambda value: peak_tail(value, degrees, size), level, degrees)


def limit_of(tail: Callable[[float], float], level: float, degrees: int = 1) -> float:
    """Find the value whose `tail` is `level`."""
    low, high = 0.0, 4.0 * degrees + 2000
    while high - low > 1e-6 * (high + 1e-6):
        middle = (low + high) / 2
        low, high = (middle, high) if tail(middle) > level else (low, middle)
    return high


def discounted(
    chi_square: FloatArray, time: FloatArray, degrees: FloatArray | int, size: int
) -> FloatArray:
    """Allow for the autocorrelation `time` of `size` draws, and for the noise in its estimate.

    The ratio is F-distributed; the logarithm maps it back onto the chi-square scale.
    """
    certainty = size / _EFFECTIVE_DRAWS_PER_DEGREE
    return np.asarray((certainty / time + degrees / 2) * np.log1p(chi_square / certainty))


def undiscounted(value: float, time: FloatArray, degrees: int, size: int) -> FloatArray:
    """Give the chi-square that `discounted` turns into `value`."""
    certainty = size / _EFFECTIVE_DRAWS_PER_DEGREE
    return np.asarray(certainty * np.expm1(value / (certainty / time + degrees / 2)))
