"""What a column of a table is for, where only its values can tell."""

import re
from enum import Enum, auto

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.types import FloatArray
from mixwell._draws.sampler_stats import find_statistics
from mixwell.io._columns import DRAW_NAMES, STEP_NAMES, folded
from mixwell.io._row_order import RowOrder

_COUNTER_NAMES = (*STEP_NAMES, "cycle", "sweep", "steps", "samples", "i", "n", "t", "id")
_WEIGHT_NAMES = ("weight", "weights", "multiplicity")
_TELLING_NAMES = frozenset((*DRAW_NAMES, *_COUNTER_NAMES, *_WEIGHT_NAMES))
_CLOCK_NAME = re.compile(
    r"(?:(?:wall|cpu|run|elapsed|total)[_.]?)?(?:time(?:stamp)?|clock|elapsed|secs?|seconds|hours)"
    r"(?:[_.]*\(?(?:s|ms|sec|seconds|elapsed)\)?)?"
)
_UNNAMED_FIRST = "var_0"
# Fewer rises than this could be a parameter's by chance.
_MIN_RISES = 12
# A clock starts again when its run is resumed.
_RISES_PER_FALL = 50


class Use(Enum):
    VARIABLE = auto()
    POSSIBLE_WEIGHT = auto()  # A variable, for want of a sign that it is not.
    INDEX = auto()  # Named and filled like a number of the row.
    COUNTER = auto()
    CLOCK = auto()
    REPEATS = auto()
    WEIGHT = auto()


def may_be_no_variable(column: str) -> bool:
    """Tell whether a column's name makes its values worth a look. The first column's always are."""
    word = folded(column)
    return word in _TELLING_NAMES or bool(_CLOCK_NAME.fullmatch(word))


def use_of(column: str, values: FloatArray, order: RowOrder, *, is_first: bool) -> Use:
    """Decide what a column that its name left among the variables is."""
    word = folded(column)
    if not np.isfinite(values[order.rows]).all():
        return Use.VARIABLE
    steps, is_whole = order.steps(values), are_whole(values[order.rows])
    if is_whole and ((is_first and word == "index") or (word in DRAW_NAMES and (steps > 0).all())):
        return Use.INDEX
    rises = np.count_nonzero(steps > 0)
    if rises >= _MIN_RISES:
        if is_whole and (is_first or word in _COUNTER_NAMES) and (steps == steps[0]).all():
            return Use.COUNTER
        if _CLOCK_NAME.fullmatch(word) and rises >= _RISES_PER_FALL * np.count_nonzero(steps < 0):
            return Use.CLOCK
    if word in _WEIGHT_NAMES or (is_first and column == _UNNAMED_FIRST):
        return _use_of_weights(word in _WEIGHT_NAMES, values, order)
    return Use.VARIABLE


def _use_of_weights(is_named: bool, values: FloatArray, order: RowOrder) -> Use:
    kept = values[order.rows]
    if are_whole(kept) and kept.min() == 1:
        if is_named:
            return Use.REPEATS
        if _are_holding_times(kept):
            raise InputError(
                "its first column may count how often each row repeats, as in GetDist's files; "
                "put the .paramnames file beside it, or add a header that calls that column "
                "weight, or by its name if it is a parameter"
            )
    if find_statistics(["weight"], lambda _: order.by_chain(values)):
        return Use.WEIGHT
    return Use.POSSIBLE_WEIGHT if is_named and kept.min() >= 0 else Use.VARIABLE


def _are_holding_times(counts: FloatArray) -> bool:
    """The times for which a Metropolis chain stays put are mostly 1, with a long tail."""
    often = np.unique(counts, return_counts=True)[1]
    is_sorted = (counts[1:] >= counts[:-1]).all()
    return bool(
        often.argmax() == 0 and counts.max() / 2 > np.median(counts) + 0.5 and not is_sorted
    )


def are_whole(values: FloatArray) -> bool:
    return bool((np.isfinite(values) & (values == np.floor(values))).all())


def is_mostly_fractions(values: FloatArray) -> bool:
    """Tell a parameter that has a key's name from a key with a damaged cell."""
    return bool(2 * np.count_nonzero(values > np.floor(values)) > len(values))
