"""How far apart chance puts healthy chains.

It avoids SciPy, whose import would double the time of a check.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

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


def for_each_fit(
    limit: Callable[[float], float], level: float, tested: tuple[int, ...]
) -> FloatArray:
    """Share `level` among each fit's `tested` variables, and give their limits: (fit, 1)."""
    limits = {count: limit(level / count) for count in set(tested)}
    return np.array([limits[count] for count in tested])[:, np.newaxis]


class Tests(NamedTuple):
    """The tests of the bulk R-hat, the folded R-hat and the shape, along the first axis of each."""

    degrees: FloatArray
    lengths: FloatArray
    """For `tolerance`."""
    failing: FloatArray
    warning: FloatArray


@lru_cache
def tests_of_agreement(
    chains: int, draws: int, levels: tuple[float, float], tested: tuple[int, ...]
) -> Tests:
    """`levels` are those of R-hat and of shape. `tested` has a count for each fit."""

    def stacked(of_rhat: FloatArray | float, of_shape: FloatArray | float) -> FloatArray:
        # The other axes pair with those of a figure.
        return np.array([of_rhat, of_rhat, of_shape], float).reshape(3, -1, 1)

    def limits(rhat_level: float, shape_level: float) -> FloatArray:
        rhat_limit = partial(chi_square_limit, degrees=2 * chains - 1)
        shape_limit = partial(peak_limit, degrees=max(chains - 1, 1), size=chains * draws)
        return stacked(
            for_each_fit(rhat_limit, rhat_level, tested),
            for_each_fit(shape_limit, shape_level, tested),
        )

    # Of the chi-square that a small shift gives the means, an indicator keeps at most 2 / pi.
    lengths = stacked(draws // 2, draws * 2 / math.pi)
    degrees = stacked(2 * chains - 1, chains - 1)
    return Tests(degrees, lengths, limits(*levels), limits(*map(warning_level, levels)))


def rhat_chi_square(rhat: FloatArray | float, chains: int, draws: int) -> FloatArray:
    """Turn a split R-hat into the statistic that is chi-square for independent draws."""
    length, degrees = draws // 2, 2 * chains - 1
    excess: FloatArray = np.maximum(np.square(rhat) - (length - 1) / length, 0.0)
    return excess * float(degrees * length)


def tolerance(length: FloatArray | int, time: FloatArray) -> FloatArray:
    """Give the factor by which harmless differences between pieces of this length raise a test."""
    return 1.0 + length * TUNING.harmless_sds**2 / time


def rhat_tails(rhat: float, times: FloatArray, chains: int, draws: int) -> FloatArray:
    """Give the chance that an R-hat is above `rhat`, for each autocorrelation time."""
    return np.exp(np.interp(1 / times, *_log_tails(float(rhat), chains, draws)))


@lru_cache
def _log_tails(rhat: float, chains: int, draws: int) -> tuple[FloatArray, FloatArray]:
    """Tabulate them against the inverse of the time, in which they are nearly straight."""
    threshold = float(rhat_chi_square(rhat, chains, draws))
    rates = np.geomspace(0.1 / draws, 1, 200)
    tails = [chi_square_tail(threshold * rate, 2 * chains - 1) for rate in rates.tolist()]
    return rates, np.log(np.maximum(tails, 1e-300))


@lru_cache
def normal_limit(level: float) -> float:
    """Give the value that a standard normal exceeds with probability `level`."""
    return limit_of(lambda value: math.erfc(value / math.sqrt(2)) / 2, level)


@lru_cache
def t_limit(level: float, degrees: int) -> float:
    """The same for Student's t, by Wallace's (1959) bound, which is within 3% from 8 degrees."""
    deviate = normal_limit(level) * (8 * degrees + 3) / (8 * degrees + 1)
    return math.sqrt(degrees * math.expm1(deviate**2 / degrees))
