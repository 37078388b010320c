"""Everything that the rules look at, as plain arrays, and the tests that several rules share.

A figure is shaped (fit, variable), and one of the sampler (fit, chain), even when there is one fit.
So one rule serves `diagnose` and `diagnose_many`. Only its words may assume a single fit.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell._base.cached import cached_property
from mixwell._base.types import Flags, FloatArray
from mixwell._diagnostics import tails
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS, MIN_EBFMI
from mixwell._diagnostics.hmc import HmcChecks
from mixwell._diagnostics.weights import Weighted
from mixwell._draws.provenance import Provenance
from mixwell._verdict import chance
from mixwell._verdict.duplicates import Twins
from mixwell._verdict.joint import Joint
from mixwell._verdict.limits import Limits
from mixwell._verdict.necks import Gathering
from mixwell._verdict.parameters import known_as_derived
from mixwell._verdict.table import FigureTable
from mixwell._verdict.tuning import BIAS, MEASURES, SHARES, Mode

if TYPE_CHECKING:
    from mixwell._verdict.bias import Bias
    from mixwell.multivariate._classifier import RStar
    from mixwell.multivariate._orthants import JointRhatInf


_TESTED = ("rhat_bulk", "rhat_folded", "peak_chi_square")
_TIMES = ("time_bulk", "time_folded", "peak_time")


class Agreement(NamedTuple):
    """Tests of each variable, as multiples of their limits."""

    rhat: FloatArray
    """The worse of the bulk and the folded R-hat."""
    shape: FloatArray
    """R-hat-infinity, by the test of `rhat_inf_test`."""
    doubt: FloatArray
    """The worse of those two against the limit for warning, and so never less than either."""

    @property
    def surprise(self) -> FloatArray:
        return np.asarray(np.fmax(self.rhat, self.shape))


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
    rstar: "RStar | None" = None
    dependence: "JointRhatInf | None" = None


# Freezing it would cost a small fit 3% of its time.
@dataclass
class Evidence:
    """One fit, or several of one shape. `evidence["rhat"]` is a figure of each variable.

    Attributes
    ----------
    figures : FigureTable
        NaN for a variable that is not `varying`, unless the figure says why it is not.
    twins : mapping of int to list
        For each fit that has them, the groups of chains that repeat one another.
    joint : Joint or None
        Figures of a whole fit, unless its chains are judged in superchains.
    sampled_draws : int
        The draws behind the counts in `hmc`, with those that were cut from longer chains.
    gatherings : mapping of int to Gathering
        For each fit whose divergences are too few to fail it by their number.
    has_metropolis_step : bool
        Some variables were updated by proposals, beside any that HMC moves.
    has_accept_step, lacks_accept_step : bool
        What the sampler's statistics show. Both are False if they show neither.
    biases : tuple of Bias
        One for each fit, if they were tested against their gradients.
    why_no_bias : str
        Why they were not, if they have gradients.
    computed : set of int
        The variables of one fit that a look at its draws has shown to be functions of others. The
        search for causes fills it. It orders the names in a message, and decides nothing.
    """

    chains: int
    draws: int
    limits: Limits
    provenance: Provenance
    name_source: Callable[[], Sequence[str]]
    figures: FigureTable
    varying: Flags
    twins: Mapping[int, Twins]
    joint: Joint | None
    hmc: HmcChecks
    sampled_draws: int
    acceptance: FloatArray | None
    gatherings: Mapping[int, Gathering]
    low_energy_acceptance: FloatArray | None
    has_metropolis_step: bool
    looks_swapped: bool
    mode: Mode
    weighted: Weighted | None = None
    nesting: Nesting | None = None
    second_opinion: SecondOpinion | None = None
    has_accept_step: bool = False
    lacks_accept_step: bool = False
    biases: "tuple[Bias, ...]" = ()
    why_no_bias: str = ""
    computed: set[int] = field(default_factory=set)

    def __getitem__(self, name: str) -> FloatArray:
        return self.figures[name]

    @property
    def most(self) -> Mapping[str, float]:
        return self.figures.most

    def reaching(self, name: str, limit: float) -> Flags | None:
        """Mark the variables whose figure is `limit` or more. None if there is none."""
        return self[name] >= limit if self.figures.most[name] >= limit else None

    @cached_property
    def names(self) -> Sequence[str]:
        return self.name_source()

    @cached_property
    def is_known_as_derived(self) -> Flags:
        means, is_constant = self["mean"][0], self["is_constant"][0] == 1
        return known_as_derived(self.names, self.provenance, means, is_constant)

    def is_derived(self) -> Flags:
        """Mark the variables of one fit that are no parameters, as far as is known by now."""
        flagged = self.is_known_as_derived.copy()
        flagged[list(self.computed)] = True
        return flagged

    def ranked(self, flagged: Flags, badness: FloatArray) -> NDArray[np.intp]:
        """Give one fit's flagged variables by falling `badness`, with the parameters first."""
        columns = ranked(flagged, badness)
        if len(columns) < 2:
            return columns
        return columns[np.argsort(self.is_derived()[columns], kind="stable")]

    def worst_first(self, flagged: Flags, badness: FloatArray) -> tuple[str, ...]:
        """Name those variables."""
        return tuple(map(self.names.__getitem__, self.ranked(flagged, badness).tolist()))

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
    def least_ess_of_all(self) -> float:
        """The least of `least_ess` over the variables of every fit, NaN aside."""
        return float(np.fmin.reduce(self.least_ess, None))

    @cached_property
    def varying_count(self) -> NDArray[np.intp]:
        """The number of varying variables, at least 1: (fit, 1)."""
        return np.asarray(np.maximum(self.varying.sum(axis=-1, keepdims=True), 1))

    @cached_property
    def tested(self) -> tuple[int, ...]:
        """For each fit, the number of variables that share a level."""
        fits, width = self.varying.shape
        if np.count_nonzero(self.varying) == fits * width:
            return (int(width),) * int(fits)
        fewest = chance.fewest_tested(width)
        return tuple([max(count, fewest) for count in np.add.reduce(self.varying, -1).tolist()])

    @cached_property
    def has_twins(self) -> Flags:
        flagged = np.zeros(len(self.varying), bool)
        flagged[list(self.twins)] = True
        return flagged

    @cached_property
    def has_low_ebfmi(self) -> Flags:
        """By the usual limit, since the user's own only warns."""
        ebfmi = self.hmc.ebfmi
        return np.zeros(len(self.varying), bool) if ebfmi is None else in_any(ebfmi < MIN_EBFMI)

    @property
    def may_have_neck(self) -> Flags:
        """Mark the fits that are worth searching for a funnel, even if they pass."""
        if (accepted := self.low_energy_acceptance) is None:
            return self.has_low_ebfmi
        return self.has_low_ebfmi | (accepted < MEASURES.neck_acceptance)

    def level(self, test: str) -> float:
        """Give the share of healthy fits that `test` may fail."""
        return self.limits.alpha * SHARES[self.mode][test] * (1 - BIAS.share if self.biases else 1)

    def limit_for_each(self, limit: Callable[[float], float], level: float) -> FloatArray:
        """Give the limit for each variable at which any of them exceeds it with chance `level`."""
        return chance.for_each_fit(limit, level, self.tested)

    @cached_property
    def agreement(self) -> Agreement:
        """Make the three tests at once, along a first axis: bulk, folded and shape."""
        if not self.is_long_enough:
            return Agreement(*np.zeros((3, *self.varying.shape)))
        rows = self.figures.take(*_TESTED, *_TIMES)
        chi_square, times = rows[:3], rows[3:]
        chi_square[:2] = chance.rhat_chi_square(chi_square[:2], self.chains, self.draws)
        # Counts of a rare event are too skewed for R-hat; the test of shape is made for them.
        if np.count_nonzero(is_skewed := self["q5"] == self["q95"]):
            chi_square[:2, is_skewed] = 0
        if self.chains == 1:
            chi_square[2] = 0
        # The kernel skips a time that cannot change the verdict, and the bulk's stands in for it.
        # Constant chains have no time at all, and get no allowance.
        np.copyto(times, self["time_bulk"], where=times != times)
        np.fmax(times, 1.0, times)
        levels = self.level("bulk"), self.level("shape")
        tests = chance.tests_of_agreement(self.chains, self.draws, levels, self.tested)
        exact = tails.discounted(chi_square, times, tests.degrees, self.size)
        failing = exact / (chance.tolerance(tests.lengths, times) * tests.failing)
        doubt = np.fmax.reduce(exact / tests.warning)
        return Agreement(np.fmax(failing[0], failing[1]), failing[2], doubt)

    @cached_property
    def concern(self) -> FloatArray:
        """For ranking variables: the largest of their figures, as a multiple of its limit."""
        ratios, ess = [], self.least_ess
        if self.nesting:
            ratios += [self.nesting.surprise, self.nesting.drift_surprise]
            ess = ess if self.nesting.is_long else self.nesting.ess
        if self.mode != "nested":
            rhat_room = max(self.limits.rhat_warn - 1, 1e-3)
            ratios += [self.agreement.rhat, self.agreement.shape]
            ratios += [(self["rhat"] - 1) / rhat_room]
        # A figure that is NaN gives the greatest concern.
        concern: FloatArray = np.fmin(reduce(np.maximum, ratios, self.limits.min_ess / ess), np.inf)
        if (is_constant := self.reaching("is_constant", 1)) is not None:
            concern[is_constant] = -np.inf
        return concern


def in_any(flagged: Flags) -> Flags:
    """Mark the fits with a flag along the last axis."""
    return np.logical_or.reduce(flagged, -1)  # type: ignore[no-any-return]


def ranked(flagged: Flags, badness: FloatArray) -> NDArray[np.intp]:
    """Give the positions of one fit's flagged variables, by falling `badness`."""
    columns = np.flatnonzero(flagged)
    return columns[np.argsort(-badness.take(columns), kind="stable")]
