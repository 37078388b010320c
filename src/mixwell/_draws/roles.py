"""What each column is for. Every container and format asks `assign_roles`, and asks once.

The user's options come first, then reserved spellings, then a plain name whose values also fit.
Anything else is a variable: judging a counter fails loudly, but dropping a parameter passes.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._draws import signatures
from mixwell._draws.choices import NO_COLUMN, Choices
from mixwell._draws.provenance import Naming, Provenance
from mixwell._draws.sampler_stats import (
    FLAG_NAMES,
    FLAGS,
    WEIGHT_NAMES,
    WEIGHTS,
    candidate_statistics,
    standard_name,
)

COUNTS = ".counts"
"""The key in `stats` of repeat counts, until the rows are repeated."""
# Earlier names win: posterior's `.draw` counts across chains, and its `.iteration` within them.
DRAW_NAMES = (".iteration", "iter__", "iteration", "iter", "draw", ".draw", "draw__")
STEP_NAMES = ("state", "sample", "gen", "generation", "iteration", "step")
ROW_NAMES = ("", "unnamed:_0", "...1", "index", "_index")
_UNNAMED_FIRST = "var_0"
# More than any sampler records.
_MOST_NAMED = 40
_COUNTER_NAMES = frozenset(
    (*DRAW_NAMES, *STEP_NAMES, "cycle", "sweep", "steps", "samples", "i", "n", "t", "id", "_index")
)
_CLOCK_NAME = re.compile(
    r"(?:(?:wall|cpu|run|elapsed|total)[_.]?)?(?:time(?:stamp)?|clock|elapsed|secs?|seconds|hours)"
    r"(?:[_.]*\(?(?:s|ms|sec|seconds|elapsed)\)?)?"
)
_COUNT_NAMES = ("weight", "weights", "multiplicity", "_frequency")
_WEIGHT_NAMES = WEIGHT_NAMES.union(_COUNT_NAMES)
# What Cobaya, GetDist and Stata write beside their repeat counts.
_BESIDE_WEIGHTS = frozenset(
    {"minuslogpost", "minuslogprior", "-loglike", "-loglkl", "_logposterior"}
)


class Role(Enum):
    """Each value is what the report calls it."""

    STATISTIC = "from the sampler"
    CHAIN = "the chain"
    COUNTER = "row numbers"
    CLOCK = "a clock"
    WARMUP = "a mark of warm-up"
    COUNTS = "repeat counts"
    WEIGHTS = "importance weights"
    LOG_WEIGHTS = "logs of importance weights"


_STAT_KEYS = {Role.COUNTS: COUNTS, Role.WEIGHTS: "weight", Role.LOG_WEIGHTS: "log_weight"}


class Roles(NamedTuple):
    taken: list[int]
    """The positions of the columns that are no variables."""
    stats: dict[str, int]
    """The position of each column that goes in `Draws.stats`."""
    provenance: Provenance


def folded(name: str) -> str:
    """Spell `Step size` as `step_size`. ArviZ's pairs have a space of their own."""
    return name.lower() if name[:1] == "(" else name.lower().replace(" ", "_")


def assign_roles(
    names: Sequence[str],
    column: Callable[[int], FloatArray],
    provenance: Provenance,
    choices: Choices,
) -> Roles:
    """Find the columns that are no variables. `provenance.naming` says how far names are heeded.

    `column` gives the one at a position as (chain, draw), with NaN beyond the end of a chain.
    """
    naming, sorting = provenance.naming, _Sorting(names, column, choices)
    sorting.take_chosen()
    # This passes over the elements of containers, which are nearly all of a wide table.
    words = {
        position: folded(name)
        for position, name in enumerate(names if naming else ())
        if position not in sorting.roles and (name[-1:] != "]" or name.startswith(FLAG_NAMES))
    }
    sorting.take_statistics(words, may_guess=naming >= Naming.PLAIN)
    if naming >= Naming.PLAIN and len(names) > 1:
        sorting.take_others(words, is_table=naming is Naming.TABLE)
    if len(sorting.roles) == len(names):
        if naming is Naming.TABLE and len(names) > 1:
            raise InputError(f"no column holds draws; there are {some_of(names, 5)}")
        # With nothing else there, these are what the caller wants examined.
        sorting = _Sorting(names, column, choices)
    return sorting.recorded_in(provenance)


@dataclass
class _Sorting:
    names: Sequence[str]
    column: Callable[[int], FloatArray]
    choices: Choices
    roles: dict[int, Role] = field(default_factory=dict)
    stats: dict[str, int] = field(default_factory=dict)
    still_judged: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def values(self, position: int) -> FloatArray:
        found, chains = np.asarray(self.column(position), float), self.choices.split or 1
        return found.reshape(chains, -1) if len(found) == 1 and not found.size % chains else found

    def take(self, position: int, role: Role) -> None:
        if role is Role.COUNTS and not signatures.are_counts(self.values(position)):
            role = Role.WEIGHTS
        self.roles[position] = role
        if role is Role.STATISTIC or role in _STAT_KEYS:
            key = _STAT_KEYS.get(role) or folded(self.names[position])
            if (other := self.stats.setdefault(key, position)) != position:
                both = some_of([self.names[other], self.names[position]])
                raise InputError(f"{both} have one role; keep one of them")

    def take_chosen(self) -> None:
        chosen = {Role.COUNTS: self.choices.counts, Role.LOG_WEIGHTS: self.choices.log_weights}
        for role, name in chosen.items():
            if name is None or name == NO_COLUMN:
                continue
            if name not in self.names:
                known = some_of([each for each in self.names if each], 8)
                raise InputError(f"there is no column {shorten(name, 40)}; there are {known}")
            self.take(self.names.index(name), role)

    def take_statistics(self, words: Mapping[int, str], *, may_guess: bool) -> None:
        for position, fits in candidate_statistics(words):
            key = standard_name(words[position])
            if key in WEIGHTS:
                if not self.choices.overrules_weights:
                    self.take(position, Role.WEIGHTS if key == "weight" else Role.LOG_WEIGHTS)
            elif fits is None:
                self.take(position, Role.STATISTIC)
            elif not may_guess:
                # It is declared a variable, and stays one. Heeding a flag can only add a doubt.
                self.stats |= {words[position]: position} if key == "divergent" else {}
            # A sampler records each statistic once, but may have a flag for each step method.
            elif (key in FLAGS or key not in map(standard_name, self.stats)) and (
                fits(self.values(position)) or self._is_jittered(position, words)
            ):
                self.take(position, Role.STATISTIC)
                self.still_judged += [key] if fits is signatures.anything else []

    def _is_jittered(self, position: int, words: Mapping[int, str]) -> bool:
        """nutpie draws each `step_size` afresh around `step_size_bar`."""
        tuned = (other for other, word in words.items() if word == f"{words[position]}_bar")
        return any(signatures.are_jittered(self.values(position), self.values(at)) for at in tuned)

    def take_others(self, words: Mapping[int, str], *, is_table: bool) -> None:
        has_company = not _BESIDE_WEIGHTS.isdisjoint(words.values())
        for position, word in words.items():
            if position in self.roles:
                continue
            role = self._as_row_number(position, word) if is_table else None
            if not role and (word in _WEIGHT_NAMES or (is_table and word == _UNNAMED_FIRST)):
                role = self._as_weights(position, word, has_company)
            if role:
                self.take(position, role)

    def _as_row_number(self, position: int, word: str) -> Role | None:
        if position == 0 or word in _COUNTER_NAMES:
            is_named = word in (*DRAW_NAMES, *ROW_NAMES)
            runs = signatures.runs_counted(self.values(position), is_named=is_named)
            if runs > 1:
                raise InputError(
                    f"{shorten(self.names[position], 40)} counts up {runs:,} times, as if chains "
                    f"were laid end to end; give --split {runs}, or add a column named chain"
                )
            if runs:
                return Role.COUNTER
        is_clock = _CLOCK_NAME.fullmatch(word) and signatures.is_clock(self.values(position))
        return Role.CLOCK if is_clock else None

    def _as_weights(self, position: int, word: str, has_company: bool) -> Role | None:
        """Weights change every figure, so a doubt about them is for the user to settle."""
        name, values = shorten(self.names[position], 40), self.values(position)
        if standard_name(word) == "log_weight":
            if self.choices.overrules_weights or not signatures.varies(values):
                return None
            raise _two_readings(name, "hold the logs of importance weights", "log_weights")
        if self.choices.counts or self.choices.log_weights not in (None, NO_COLUMN):
            return None
        if (has_company and word != _UNNAMED_FIRST) or signatures.sums_to_one(values):
            return Role.COUNTS
        if not (signatures.varies(values) and signatures.is_never_negative(values)):
            return None
        if word == _UNNAMED_FIRST:
            if signatures.are_holding_times(values):
                hint = ", or put GetDist's .paramnames file beside it"
                raise _two_readings(name, "count how often each row repeats", "counts", hint)
        elif word not in _COUNT_NAMES or signatures.are_counts(values):
            raise _two_readings(name, "say how much each row counts", "counts")
        else:
            self.notes.append(f"{name} is a variable. If it weighs the rows, give --counts {name}.")
        return None

    def recorded_in(self, provenance: Provenance) -> Roles:
        aside = ((self.names[position], role.value) for position, role in self.roles.items())
        provenance = replace(
            provenance,
            naming=Naming.SETTLED,
            set_aside=(*provenance.set_aside, *aside),
            still_judged=(*provenance.still_judged, *self.still_judged),
            notes=(*provenance.notes, *self.notes),
        )
        return Roles(list(self.roles), self.stats, provenance)


def set_aside_notes(provenance: Provenance) -> list[str]:
    """Name the columns that were taken for something other than variables, if any were."""
    by_role: dict[str, list[str]] = {}
    for name, role in provenance.set_aside:
        by_role.setdefault(role, []).append(name)
    parts = [f"{some_of(names, _MOST_NAMED)} ({role})" for role, names in by_role.items()]
    return [f"Not read as variables: {'; '.join(parts)}."] if parts else []


def _two_readings(name: str, meaning: str, keyword: str, hint: str = "") -> InputError:
    option = "--" + keyword.replace("_", "-")
    return InputError(
        f"{name} may be a parameter, or may {meaning}; give {option} none or {option} {name} "
        f"(in Python, mixwell.read(x, {keyword}=...)){hint}"
    )
