"""Simultaneous bands for the counts behind an ECDF."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.arguments import kernel_seed, level, one_of, whole_number
from mixwell._base.cached import cached_property
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import counted
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Seed
from mixwell._diagnostics.resampling import replicate_count, shuffled_limit, shuffled_p_value

Method: TypeAlias = Literal["auto", "optimize", "simulate"]
Counts: TypeAlias = NDArray[np.int64]

DEFAULT_POINTS = 1000
_MAX_TAILS = 50_000_000
_SMALLEST_ALPHA = 1e-9
_MOST_SHUFFLED = 10_000
_STEPS_PER_PASS = 1 << 16
# Tails that are equal in theory differ in their last digits.
_ROUNDING = 1e-10
SEARCH_HELP = """
points : int, optional
    Steps in the grid; by default one per draw, up to 1,000, or fewer beyond four chains.
alpha : float
    The probability that a healthy ECDF leaves the band anywhere.
method : {"auto", "optimize", "simulate"}
    "optimize" computes coverage exactly, for one or two chains. "auto" uses it where it can.
replicates : int, optional
    Simulated data sets; by default 4,999, or more if `alpha` needs them."""


@dataclass(frozen=True, eq=False, repr=False)
class Bands:
    """Limits that hold all counts at once.

    Attributes
    ----------
    z : ndarray, shape (points + 1,)
        The grid, from 0 to 1.
    lower, upper : ndarray of int, shape (points + 1,)
        The fewest and the most of a chain's `draws` that may lie at or below each point.
    gamma : float
        The false-alarm rate of each single point.
    coverage : float
        The probability that no count is outside: exact, or the share of the simulations.
    chains, draws : int
    """

    z: FloatArray
    lower: Counts
    upper: Counts
    gamma: float
    coverage: float
    chains: int
    draws: int

    def __repr__(self) -> str:
        return (
            f"ECDF bands at {counted(len(self.z), 'point')} that hold "
            f"{counted(self.chains, 'chain')} of {counted(self.draws, 'independent draw')} with "
            f"probability {self.coverage:.4f} (pointwise level {self.gamma:.3g})."
        )


@dataclass(frozen=True)
class Search:
    """How to find the band: the checked arguments that the public functions share."""

    alpha: float
    method: str
    replicates: int
    seed: int
    threads: int

    @classmethod
    def checked(
        cls, alpha: float, method: Method, replicates: int | None, seed: Seed, threads: int | None
    ) -> Search:
        if level(alpha) < _SMALLEST_ALPHA:
            raise InputError(f"alpha is {alpha!r}; ECDF bands take {_SMALLEST_ALPHA:g} or more")
        one_of(method, "method", ("auto", "optimize", "simulate"))
        count = replicate_count(replicates, alpha, 4999)
        return cls(alpha, method, count, kernel_seed(seed), resolve_threads(threads))

    def is_exact(self, chains: int) -> bool:
        return self.method == "optimize" or (self.method == "auto" and chains <= 2)

    def least_p_value(self, chains: int) -> float:
        return 0 if self.is_exact(chains) else 1 / (self.replicates + 1)


@dataclass
class _Findings:
    """What is slow to find about a law, and small enough to keep from one call to the next."""

    gamma: float | None = None
    simulated: FloatArray | None = None


@lru_cache(maxsize=32)
def _findings_for(chains: int, draws: int, points: int, search: Search) -> _Findings:
    return _Findings()


class CountLaw:
    """The null law of the counts. A count's tail is twice its smaller one-sided probability."""

    def __init__(self, chains: int, draws: int, points: int | None, search: Search) -> None:
        # A simulation takes time for every chain at every point.
        usual = min(draws, DEFAULT_POINTS, max(4 * DEFAULT_POINTS // chains, 20))
        wanted = usual if points is None else whole_number(points, "points", 2)
        self._chains, self._draws, self._points, self._search = chains, draws, wanted, search
        self._is_exact = search.is_exact(chains)
        if self._is_exact and chains > 2:
            raise InputError(f"method 'optimize' takes 1 or 2 chains, not {chains}; use 'simulate'")
        # Nine of the largest standard deviation on each side leave out less than 1e-17.
        width = min(draws + 1, math.ceil(9 * math.sqrt(draws)) + 40)
        if wanted * width > _MAX_TAILS:
            raise InputError(
                f"points is {wanted:,}; with {draws:,} draws give at most {_MAX_TAILS // width:,}"
            )
        self._first, self._tails = _core.ecdf_tails(chains, draws, wanted, width, search.threads)
        self._known = _findings_for(chains, draws, wanted, search)

    @property
    def points(self) -> int:
        return self._points

    def limits(self, gamma: float) -> tuple[Counts, Counts]:
        """Give the fewest and the most whose tails are at least `gamma`."""
        inside = self._tails >= gamma * (1 - _ROUNDING)
        last = inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)
        return self._first + inside.argmax(axis=1), self._first + last

    def coverage(self, gamma: float) -> float:
        if self._is_exact:
            return _core.ecdf_coverage(self._chains, self._draws, *self.limits(gamma))
        return float(np.mean(self._simulated >= gamma * (1 - _ROUNDING)))

    def bands_at(self, gamma: float) -> Bands:
        z, coverage = np.arange(self._points + 1) / self._points, self.coverage(gamma)
        return Bands(z, *self.limits(gamma), gamma, coverage, self._chains, self._draws)

    @cached_property
    def bands(self) -> Bands:
        """The narrowest band that keeps to the level."""
        if self._known.gamma is None:
            self._known.gamma = self._largest_gamma()
        return self.bands_at(self._known.gamma)

    def _largest_gamma(self) -> float:
        alpha = self._search.alpha
        if not self._is_exact:
            if alpha * (self._search.replicates + 1) < 1:
                raise InputError(f"alpha is {alpha:g}; give {math.ceil(1 / alpha):,} replicates")
            return -shuffled_limit(-self._simulated, alpha)
        # Coverage changes only at a tail, and by Bonferroni's bound is enough at the first.
        safe = alpha / self._points
        steps = np.append(safe, np.unique(self._tails[(self._tails > safe) & (self._tails <= 1)]))
        beyond = min(int(np.searchsorted(steps, alpha)) + 1, len(steps))
        if self.coverage(steps[beyond - 1]) >= 1 - alpha:
            beyond = len(steps)
        too_narrow = bisect_left(steps, True, 1, beyond, key=lambda g: self.coverage(g) < 1 - alpha)
        return float(steps[too_narrow - 1])

    def p_value(self, counts: Counts) -> float:
        """Give the probability of a count as extreme as the worst of `counts` (chain, point)."""
        offsets, width = counts - self._first, self._tails.shape[1]
        tails = self._tails[np.arange(self._points + 1), offsets % width]
        smallest = float(np.where((offsets >= 0) & (offsets < width), tails, 0).min())
        if not self._is_exact:
            return shuffled_p_value(-smallest * (1 + _ROUNDING), -self._simulated)
        if smallest >= 1 - 3 * _ROUNDING:
            return 1.0
        # Where the subtraction has no digits left, Bonferroni's bound takes over.
        bound = smallest * self._points
        return bound if bound < 1e-11 else 1 - self.coverage(smallest * (1 + 3 * _ROUNDING))

    @property
    def _simulated(self) -> FloatArray:
        if self._known.simulated is None:
            self._known.simulated = self._simulate()
        return self._known.simulated

    def _simulate(self) -> FloatArray:
        search, table = self._search, (self._chains, self._draws, self._first, self._tails)
        if self._chains * self._draws > _MOST_SHUFFLED and self._draws >= 5 * self._points:
            return _smallest_bridge_tails(self._chains, self._points, search)
        return _core.ecdf_simulate(*table, search.replicates, search.seed, search.threads)


def _smallest_bridge_tails(chains: int, points: int, search: Search) -> FloatArray:
    """Simulate the limit of long chains, in which the counts are Brownian bridges.

    Real counts move in whole steps, so this band errs on the wide side for them.
    """
    rng, z = np.random.default_rng(search.seed), np.arange(1, points) / points
    sds = np.sqrt(points * z * (1 - z) * (1 - 1 / chains if chains > 1 else 1))
    per_pass, largest = max(_STEPS_PER_PASS // (chains * points), 1), []
    for done in range(0, search.replicates, per_pass):
        walks = rng.standard_normal((min(per_pass, search.replicates - done), chains, points))
        if chains > 1:
            walks -= walks.mean(axis=1, keepdims=True)
        walks = walks.cumsum(axis=2)
        bridges = walks[:, :, :-1] - z * walks[:, :, -1:]
        largest += (np.abs(bridges).max(axis=1) / sds).max(axis=1).tolist()
    return np.array([math.erfc(deviate / math.sqrt(2)) for deviate in largest])


@shared_help(search=SEARCH_HELP)
def bands(
    draws: int,
    *,
    chains: int = 1,
    points: int | None = None,
    alpha: float = 0.05,
    gamma: float | None = None,
    method: Method = "auto",
    replicates: int | None = None,
    seed: Seed = 0,
    threads: int | None = None,
) -> Bands:
    """Bands that hold the whole ECDF of independent draws with probability 1 - `alpha` or more.

    Parameters
    ----------
    draws : int
        Draws in each chain.
    chains : int
        1 for a sample of uniforms. More for the ranks of chains among their pooled draws.
    $search
    gamma : float, optional
        A pointwise level to use as it is, in place of the search for `alpha`.
    $seed
    $threads

    Returns
    -------
    Bands
        The limits as counts, and their coverage.

    References
    ----------
    $sailynoja_2022

    Examples
    --------
    >>> bands(100, points=4).upper.tolist()
    [0, 35, 61, 85, 100]
    """
    chains = whole_number(chains, "chains")
    draws = whole_number(draws, "draws", 2, _core.MAX_DRAWS_PER_VARIABLE // chains)
    law = CountLaw(chains, draws, points, Search.checked(alpha, method, replicates, seed, threads))
    return law.bands if gamma is None else law.bands_at(level(gamma, "gamma"))
