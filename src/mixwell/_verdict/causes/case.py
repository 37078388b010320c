"""What an explanation may look at."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell import _core
from mixwell._base.cached import cached_property
from mixwell._base.types import Block, Flags, FloatArray
from mixwell._diagnostics.statistics import Statistic
from mixwell._draws.draws import Draws
from mixwell._draws.names import stem
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.causes.functions import is_function
from mixwell._verdict.evidence import Evidence, ranked
from mixwell._verdict.gather import gather
from mixwell._verdict.later_rows import raised_alarms
from mixwell._verdict.limits import Limits
from mixwell._verdict.parameters import LOG_DENSITIES

_SUSPECTS, _SHORTEST = 32, 50
_MAX_VALUES, _MAX_DRAWS_PER_CHAIN = 1 << 20, 4000
# A number that ends a name is taken for an index, as in mu1 and mu_2.
_BARE_INDEX = re.compile(r"[._]?\d+$")
# Testing whether a variable is a function of others is costly. These bound the number of variables
# that are tested, the others that each may depend on, and the draws that are used.
_MOST_TESTED, _MOST_ARGUMENTS, _TESTED_DRAWS = 24, 256, 600


@dataclass(frozen=True)
class Case:
    """One judged fit with its draws."""

    draws: Draws
    evidence: Evidence
    threads: int
    _is_function: dict[str, bool] = field(default_factory=dict)

    def __getitem__(self, name: str) -> FloatArray:
        """Give a figure of each variable."""
        return np.asarray(self.evidence[name][0])

    @property
    def shows_shapes(self) -> bool:
        """Whether each chain has enough draws to show where it lies and how it moves."""
        return self.draws.n_draws >= _SHORTEST

    @cached_property
    def is_suspect(self) -> Flags:
        """Mark the variables that mix badly."""
        evidence, limits = self.evidence, self.evidence.limits
        flagged = (evidence["rhat"] > limits.rhat_fail) | (evidence.least_ess < limits.min_ess)
        if evidence.mode != "nested":
            flagged |= evidence.agreement.surprise > 1
        return np.asarray(flagged[0])

    @cached_property
    def suspects(self) -> NDArray[np.intp]:
        """The parameters that mix worst, in order. If none does, the variables of any kind."""
        worst = ranked(self.is_suspect, self["rhat"])
        # This finds the computed variables that come before the first parameter.
        next(self.parameters(worst, 1), None)
        own = worst[~self.evidence.is_derived()[worst]]
        return (own if len(own) else worst)[:_SUSPECTS]

    @cached_property
    def sample(self) -> FloatArray:
        """The draws of `suspects`."""
        return self.read(self.suspects)

    @cached_property
    def is_derived(self) -> Flags:
        """Mark the variables that are known, without a look at the draws, to be no parameters."""
        return self.evidence.is_known_as_derived

    def words_of(self, alarm: Alarm) -> Words:
        """Give an alarm's words, with a parameter as the first variable if it concerns any.

        Each variable that proves to be computed moves down the list, so the words are made anew.
        """
        while True:
            known, words = len(self.evidence.computed), alarm.words()
            if self.lead_is_parameter(words.variables) or len(self.evidence.computed) == known:
                return words

    def is_parameter(self, column: int) -> bool:
        return next(self.parameters([column], 1), None) is not None

    def lead_is_parameter(self, names: Sequence[str]) -> bool:
        return bool(names) and self.is_parameter(self.evidence.names.index(names[0]))

    def parameters(self, columns: ArrayLike, most: int) -> Iterator[int]:
        """Yield the first of `columns` that vary and are not computed from other variables."""
        columns = np.asarray(columns, np.intp)
        for column in columns[self.evidence.varying[0, columns] & ~self.is_derived[columns]]:
            if self.draws.provenance.parameters or not self._is_computed(column):
                yield int(column)
                if (most := most - 1) == 0:
                    return

    def _is_computed(self, column: int) -> bool:
        """Of variables that determine one another, the last is taken to be the computed one."""
        name = self.evidence.names[column]
        # The answer for one element stands for its container, unless that holds the whole fit.
        own = name if self._is_one_array or "[" not in name else container_of(name)
        if own not in self._is_function and len(self._is_function) < _MOST_TESTED:
            columns, values = self._arguments
            first = column if own == name else self.containers[own][0]
            target = values[:, :, columns == column]
            if not target.size:
                target = self.read([column], self._tested_draws)
            is_earlier = (columns < first) & ~self.evidence.is_derived()[columns]
            self._is_function[own] = is_function(target[:, :, 0], values[:, :, is_earlier])
            if self._is_function[own]:
                self.evidence.computed.update([column] if own == name else self.containers[own])
        return self._is_function.get(own, False)

    @cached_property
    def _is_one_array(self) -> bool:
        return sum(not self.is_derived[each[0]] for each in self.containers.values()) == 1

    @property
    def _tested_draws(self) -> int:
        return max(_TESTED_DRAWS // self.draws.n_chains, 2)

    @cached_property
    def _arguments(self) -> tuple[NDArray[np.intp], FloatArray]:
        """The variables that another may be a function of: lone ones first, and their draws."""
        sizes = np.empty(self.draws.n_variables)
        for columns in self.containers.values():
            sizes[columns] = len(columns)
        chosen = ranked(self.evidence.varying[0] & ~self.is_derived, -sizes)[:_MOST_ARGUMENTS]
        return chosen, self.read(chosen, self._tested_draws)

    @cached_property
    def containers(self) -> dict[str, list[int]]:
        """The positions of each container's elements. A scalar is a container of one."""
        found: dict[str, list[int]] = {}
        for column, name in enumerate(self.evidence.names):
            found.setdefault(container_of(name), []).append(column)
        return found

    @cached_property
    def density(self) -> FloatArray | None:
        """The log density of each draw, if a variable or a statistic holds it."""
        scalars = {name.lower(): columns[0] for name, columns in self.containers.items()}
        for name, factor in LOG_DENSITIES.items():
            if name in self.draws.stats:
                return np.asarray(factor * self.draws.stats[name])
            if name in scalars and self.evidence.names[scalars[name]].lower() == name:
                return factor * self.whole([scalars[name]])[:, :, 0]
        return None

    def names_of(self, columns: Iterable[Any]) -> tuple[str, ...]:
        return tuple(self.evidence.names[column] for column in columns)

    def whole(self, columns: ArrayLike) -> FloatArray:
        """Give every draw of a few variables, in the order asked for."""
        return self._every(1, columns)

    def read(self, columns: ArrayLike, most: int = _MAX_DRAWS_PER_CHAIN) -> FloatArray:
        """Give a few variables, thinned to a bounded size and to `most` draws per chain."""
        room = max(_MAX_VALUES // (self.draws.n_chains * max(np.size(columns), 1)), 100)
        return self._every(-(-self.draws.n_draws // min(room, most)), columns)

    def _every(self, step: int, columns: ArrayLike) -> FloatArray:
        columns = np.asarray(columns, np.intp)
        values = self.draws.take(columns).per_variable(lambda b: b[:, ::step].astype(np.float64))
        return values[:, :, np.searchsorted(sorted(set(columns.tolist())), columns)]

    def figure(self, name: str, values: Block) -> FloatArray:
        return np.asarray(_core.statistics(values, [Statistic(name)], self.threads)[0])

    def limits_for(self, variables: int) -> Limits:
        """Give limits that hold a few variables to the same level as the whole fit does."""
        limits = self.evidence.limits
        alpha = limits.alpha * min(variables / self.evidence.tested[0], 1)
        return replace(limits, alpha=alpha, chains=None, strict=False, joint=False)

    def rejudge(self, draws: Draws, limits: Limits) -> tuple[set[str], Evidence]:
        """Give the codes on which other draws fail, and their evidence."""
        evidence = gather(draws, limits, self.threads, only_failures=True).evidence
        raised = raised_alarms(draws, evidence, self.threads)
        return {a.code for a in raised if a.severity(limits.strict) == "fail"}, evidence


def container_of(name: str) -> str:
    return stem(name) if "[" in name else _BARE_INDEX.sub("", name)
