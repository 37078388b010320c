"""The law of R-hat-infinity when the chains agree, from shuffles of the chain labels.

It serves a value that comes without its draws. Draws are tested in local_rhat_peak.py.

The work is done on Pearson's scale, S (1 - 1 / R^2), where the law barely depends on the number
of draws S. Far tails come from splitting: the shuffles that got furthest are rerun from the point
where they passed a level, so each stage reaches twenty times further than the last.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.arguments import kernel_seed, level, number_from, whole_number
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Seed

SMALLEST_P_VALUE = 1e-9
_SURVIVING_SHARE = 0.05
_MAX_CHAINS = 10_000


class _Stage(NamedTuple):
    """Shuffles that have all passed the last stage's `bar`, which has probability `mass`."""

    peaks: FloatArray
    mass: float
    bar: float
    # What it takes to rerun those that passed this stage's bar.
    starts: NDArray[np.int64]
    seeds: NDArray[np.uint64]

    @property
    def mass_beyond(self) -> float:
        return self.mass * len(self.seeds) / len(self.peaks)


@lru_cache(maxsize=48)
def _stage(chains: int, draws: int, seed: int, depth: int, threads: int) -> _Stage:
    walks = min(max(40_000_000 // (chains * draws), 1000), 10_000)
    starts, mass = np.zeros((walks, chains), dtype=np.int64), 1.0
    if depth > 0:
        last = _stage(chains, draws, seed, depth - 1, threads)
        ends, _ = _core.walk_labels(last.starts, last.seeds, draws, last.bar, threads)
        starts, mass = ends[np.arange(walks) % len(ends)], last.mass_beyond
    seeds = np.random.default_rng([seed, depth]).integers(2**64, size=walks, dtype=np.uint64)
    _, peaks = _core.walk_labels(starts, seeds, draws, math.inf, threads)
    bar = float(np.quantile(peaks, 1 - _SURVIVING_SHARE, method="lower"))
    passed = peaks > bar
    return _Stage(peaks, mass, bar if passed.any() else math.inf, starts[passed], seeds[passed])


class NullLaw:
    """The largest Pearson statistic over all cuts of `chains` chains of independent draws."""

    def __init__(self, chains: int, draws: int, seed: int, threads: int) -> None:
        self._chains, self._seed, self._threads = chains, seed, threads
        self._draws = min(draws, max(4096 // chains, 64))
        # Chances to cross a limit come at a steady rate in the logarithm of the chains' length.
        self._stretch = math.log(draws) / math.log(self._draws) if draws > self._draws else 1.0

    def _stages(self) -> Iterator[_Stage]:
        for depth in count():
            yield _stage(self._chains, self._draws, self._seed, depth, self._threads)

    def tail(self, pearson: FloatArray) -> FloatArray:
        """P(at least `pearson`), and no less than `SMALLEST_P_VALUE`."""
        shares = pearson / (self._chains * self._draws) * (1 - 1e-12)
        tails, left = np.zeros(len(shares)), np.full(len(shares), True)
        for stage in self._stages():
            walks = len(stage.peaks)
            reached = walks - np.searchsorted(np.sort(stage.peaks), shares[left])
            tails[left] = stage.mass * (1 + reached) / (1 + walks)
            left &= shares > stage.bar
            if not left.any() or stage.mass * _SURVIVING_SHARE**2 < SMALLEST_P_VALUE:
                break
        return np.asarray(np.maximum(1 - (1 - tails) ** self._stretch, SMALLEST_P_VALUE))

    def limit(self, alpha: float) -> float:
        """Give the value that is exceeded with probability `alpha`."""
        target = -math.expm1(math.log1p(-alpha) / self._stretch)
        for stage in self._stages():
            if stage.mass_beyond <= target:
                break
        share = np.quantile(stage.peaks, 1 - target / stage.mass, method="higher")
        return float(share) * self._chains * self._draws


def to_pearson(rhat: FloatArray, size: FloatArray | float) -> FloatArray:
    return np.asarray(size * (1 - 1 / np.square(rhat)))


def from_pearson(pearson: FloatArray | float, size: FloatArray | float) -> FloatArray:
    """Give the local R-hat of `size` draws; infinite if so few cannot reach `pearson`."""
    with np.errstate(divide="ignore"):
        return np.asarray(1 / np.sqrt(np.maximum(1 - np.divide(pearson, size), 0)))


def _law(chains: int, ess: float, seed: Seed, threads: int | None) -> tuple[NullLaw, int]:
    chains = whole_number(chains, "chains", 2, _MAX_CHAINS)
    draws = round(number_from(ess, "ess", chains) / chains)
    return NullLaw(chains, draws, kernel_seed(seed), resolve_threads(threads)), chains * draws


_LAW = """
chains : int
    How many chains are compared.
ess : float
    Effective draws over all chains: a target such as 400, or an estimate."""


@shared_help(law=_LAW)
def rhat_inf_limit(
    chains: int,
    ess: float = 400,
    *,
    alpha: float = 0.05,
    seed: Seed = 0,
    threads: int | None = None,
) -> float:
    """The value that `rhat_inf` exceeds with probability `alpha` when the chains agree.

    Use it to plan a run or to judge a published value. To test draws, use `rhat_inf_test`.

    Parameters
    ----------
    $law
    alpha : float
        The false-alarm rate, however small.
    seed : int, Generator or None
        For the shuffles. Their error is about 1% of the limit's distance from 1.
    $threads

    Returns
    -------
    float
        Infinite if so few effective draws can never differ surely enough.

    References
    ----------
    $moins_2025

    Examples
    --------
    >>> print(f"{mixwell.rhat_inf_limit(4):.2f}")
    1.02
    """
    law, size = _law(chains, ess, seed, threads)
    return float(from_pearson(law.limit(level(alpha)), size))


@shared_help(law=_LAW)
def rhat_inf_p_value(
    value: float, chains: int, ess: float = 400, *, seed: Seed = 0, threads: int | None = None
) -> float:
    """The probability that `rhat_inf` reaches `value` when the chains agree, down to 1e-9.

    Use it to judge a value that comes without its draws. To test draws, use `rhat_inf_test`.

    Parameters
    ----------
    value : float
        An R-hat-infinity, of 1 or more.
    $law
    $seed
    $threads

    Returns
    -------
    float
        NaN if `value` is.

    References
    ----------
    $moins_2025

    Examples
    --------
    >>> mixwell.rhat_inf_p_value(1.04, chains=4) < 0.01
    True
    """
    law, size = _law(chains, ess, seed, threads)
    if isinstance(value, float) and math.isnan(value):
        return math.nan
    rhat = value if value == math.inf else number_from(value, "value", 1)
    return float(law.tail(to_pearson(np.array([rhat]), size))[0])
