"""Everything that the rules look at, as plain arrays, and the tests that several rules share.

A figure has one entry per variable along its last axis. When many fits are judged at once, an
axis of fits comes before it, so rules reduce with `axis=-1` and never index by variable.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell._diagnostics import tails
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.hmc import HmcChecks
from mixwell._diagnostics.weights import Weighted
from mixwell._draws.provenance import Provenance
from mixwell._verdict import chance
from mixwell._verdict.limits import Limits

Flags: TypeAlias = NDArray[np.bool_]


class Agreement(NamedTuple):
    """A test of each variable, as a multiple of the limit for failing and of that for warning."""

    failing: FloatArray
    warning: FloatArray


@dataclass(frozen=True)
class Nesting:
    """Figures of a fit whose chains fall, in order, into `count` groups with a start each.

    A surprise is a test's statistic as a multiple of its limit. `doubt` and `drift_doubt` are the
    same for the limits that warn. `in_turn` groups the chains as if they had been dealt in turn.
    """

    count: int
    is_long: bool
    rhat: FloatArray
    ess: FloatArray
    value: FloatArray
    limit: FloatArray
    surprise: FloatArray
    doubt: FloatArray
    drift_surprise: FloatArray
    drift_doubt: FloatArray
    in_turn_surprise: FloatArray
    chance_of_likeness: FloatArray


class SecondOpinion(NamedTuple):
    """The two tests of `joint=True`, each None if it was not made, and what they saw.

    Given `superchains`, each superchain's draws are laid end to end and count as one chain.
    """

    note: str
    is_too_short: bool = False
    rstar: Any = None
    dependence: Any = None


@dataclass(frozen=True)
class Evidence:
    """One fit, or several of one shape. `evidence["rhat"]` is a figure of each variable.

    Attributes
    ----------
    figures : mapping of str to ndarray
        NaN for a variable that is not `varying`, unless the figure says why it is not.
    joint : mapping of str to ndarray
        Figures of the whole fit, and the loadings of the variables at `joint["columns"]`.
    sampled_draws : int
        The draws behind the counts in `hmc`, with those that were cut from longer chains.
    """

    chains: int
    draws: int
    limits: Limits
    provenance: Provenance
    name_source: Callable[[], Sequence[str]]
    figures: Mapping[str, FloatArray]
    varying: Flags
    joint: Mapping[str, Any]
    hmc: HmcChecks
    sampled_draws: int
    acceptance: FloatArray | None
    looks_swapped: bool
    mode: chance.Mode
    weighted: Weighted | None = None
    nesting: Nesting | None = None
    second_opinion: SecondOpinion | None = None

    def __getitem__(self, name: str) -> FloatArray:
        return self.figures[name]

    @cached_property
    def names(self) -> Sequence[str]:
        return self.name_source()

    def worst_first(self, flagged: Flags, badness: FloatArray) -> tuple[str, ...]:
        """Name one fit's flagged variables, by falling `badness`."""
        return tuple(self.names[column] for column in ranked(flagged, badness).tolist())

    @property
    def size(self) -> int:
        return self.chains * self.draws

    @property
    def is_long_enough(self) -> bool:
        return self.draws >= MIN_DRAWS_FOR_ESS

    @cached_property
    def least_ess(self) -> FloatArray:
        return np.asarray(np.minimum(self["ess_bulk"], self["ess_tail"]))

    @cached_property
    def varying_count(self) -> Any:
        """The number of varying variables, at least 1, in a shape that pairs with a figure."""
        if self.varying.ndim == 1:
            return max(int(np.count_nonzero(self.varying)), 1)
        return np.maximum(self.varying.sum(axis=-1, keepdims=True), 1)

    @cached_property
    def tested(self) -> Any:
        """The number of variables that share a level, in the same shape."""
        larger = max if self.varying.ndim == 1 else np.maximum
        return larger(self.varying_count, chance.fewest_tested(self.varying.shape[-1]))

    def level(self, test: str) -> float:
        """Give the share of healthy fits that `test` may fail."""
        return self.limits.alpha * chance.SHARES[self.mode][test]

    def limit_for_each(self, limit: Callable[[float], float], level: float) -> Any:
        """Give the limit for each variable at which any of them exceeds it with chance `level`."""
        return chance.for_each_fit(limit, level / self.tested)

    @cached_property
    def rhat_test(self) -> Agreement:
        """The worse of the bulk and the folded R-hat."""
        degrees = 2 * self.chains - 1
        limit = partial(tails.chi_square_limit, degrees=degrees)
        # Counts of a rare event are too skewed for this test; `shape_test` is made for them.
        is_tested = (self["q5"] != self["q95"]) & self.is_long_enough
        rhats = np.array([self["rhat_bulk"], self["rhat_folded"]])
        times = np.array([self["time_bulk"], self["time_folded"]])
        chi_square = chance.rhat_chi_square(np.where(is_tested, rhats, 0), self.chains, self.draws)
        both = self._test(chi_square, times, degrees, self.draws // 2, limit, self.level("bulk"))
        return Agreement(np.fmax(*both.failing), np.fmax(*both.warning))

    @cached_property
    def shape_test(self) -> Agreement:
        """R-hat-infinity, by the test of `rhat_inf_test`."""
        degrees = self.chains - 1
        if degrees == 0 or not self.is_long_enough:
            return Agreement(*np.zeros((2, *self.varying.shape)))
        limit = partial(tails.peak_limit, degrees=degrees, size=self.size)
        chi_square, time = self["peak_chi_square"], self["peak_time"]
        return self._test(chi_square, time, degrees, self.draws, limit, self.level("shape"))

    def _test(
        self,
        chi_square: FloatArray,
        time: FloatArray,
        degrees: int,
        length: int,
        limit: Callable[[float], float],
        level: float,
    ) -> Agreement:
        # A time that was skipped only ranks its variable. Constant chains get no allowance.
        time = np.fmax(np.where(np.isnan(time), self["time_bulk"], time), 1)
        exact = tails.discounted(chi_square, time, degrees, self.size)
        return Agreement(
            exact / chance.tolerance(length, time) / self.limit_for_each(limit, level),
            exact / self.limit_for_each(limit, chance.warning_level(level)),
        )

    @cached_property
    def concern(self) -> FloatArray:
        """For ranking variables: the largest of their figures, as a multiple of its limit."""
        ratios, ess = [], self.least_ess
        if self.nesting:
            ratios += [self.nesting.surprise, self.nesting.drift_surprise]
            ess = ess if self.nesting.is_long else self.nesting.ess
        if self.mode != "nested":
            rhat_room = max(self.limits.rhat_warn - 1, 1e-3)
            ratios += [self.rhat_test.failing, self.shape_test.failing]
            ratios += [(self["rhat"] - 1) / rhat_room]
        concern = np.maximum.reduce([*ratios, self.limits.min_ess / ess])
        concern[np.isnan(concern)] = np.inf
        concern[self["is_constant"] == 1] = -np.inf
        return np.asarray(concern)


def in_any(flagged: Flags) -> Any:
    """Mark the fits with a flag along the last axis. For one fit, counting beats a reduction."""
    if flagged.ndim > 1:
        return flagged.any(axis=-1)
    return np.True_ if np.count_nonzero(flagged) else np.False_


def ranked(flagged: Flags, badness: FloatArray) -> NDArray[np.intp]:
    """Give the positions of one fit's flagged variables, by falling `badness`."""
    columns = np.flatnonzero(flagged)
    return columns[np.argsort(-badness[columns], kind="stable")]
