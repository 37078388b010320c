"""Which rows of a table make up each chain, and in what order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixwell._base.cached import cached_property
from mixwell._base.errors import InputError
from mixwell._base.types import Columns, FloatArray
from mixwell.io import _limits

# A run that is resumed goes on for a while, and keeps most of what it wrote.
_FEW_RESUMPTIONS = 2
_MIN_ROWS_BETWEEN_RESUMPTIONS = 10
_MAX_REPLACED_SHARE = 1 / 3
_MIN_SHARE_OF_USUAL_STEPS = 0.9
# What C's %g and C++'s streams print by default.
_PRINTED_DIGITS = 6


@dataclass(frozen=True)
class RowOrder:
    rows: Columns
    """The positions of the first chain's rows, then the second's, and so on."""
    lengths: Columns

    @cached_property
    def starts(self) -> Columns:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def _is_draw(self) -> NDArray[np.bool_]:
        _limits.check_padding(self.lengths)
        return np.arange(self.lengths.max()) < self.lengths[:, np.newaxis]

    def padded(self) -> Columns:
        """Return a (chain, draw) index as long as the longest chain."""
        index = np.full(self._is_draw.shape, self.rows[0])
        index[self._is_draw] = self.rows
        return index

    def steps(self, values: FloatArray) -> FloatArray:
        """Return a column's changes from one draw to the next, within chains."""
        with np.errstate(over="ignore"):
            return np.delete(np.diff(values[self.rows]), self.starts[1:] - 1)

    def has_stray_rows(self, draw: FloatArray) -> bool:
        """Tell whether sorting moved rows whose numbers lie far from those of all the others."""
        steps = self.steps(draw)
        if not (self.steps(np.arange(len(draw), dtype=float)) < 0).any():
            return False
        return bool(steps.max() > len(draw) * np.median(steps))

    def lost_rows(self, draw: FloatArray) -> int | None:
        """Count the rows that are missing from evenly numbered draws. None if they are uneven."""
        if not len(steps := self.steps(draw)):
            return 0
        usual = np.sort(steps)[len(steps) // 2]
        if np.mean(steps == usual) < _MIN_SHARE_OF_USUAL_STEPS:
            return None
        return int((steps[steps > usual] // usual - 1).sum())


def order_by(group: FloatArray, draw: FloatArray | None) -> RowOrder:
    """Sort the rows into groups, and each group by its draw numbers if there are any."""
    rows = np.lexsort((group,) if draw is None else (draw, group))
    is_same_group = np.diff(group[rows]) == 0
    if draw is not None and len(
        twice := np.flatnonzero(is_same_group & (np.diff(draw[rows]) == 0))
    ):
        first, second = rows[twice[0] : twice[0] + 2] + 1
        raise InputError(
            f"rows {first:,} and {second:,} are both draw {draw[first - 1]:g} of one chain; "
            "a column named chain or --split must tell the chains apart, "
            "and a parameter needs another name"
        )
    starts = np.flatnonzero(np.concatenate([[True], ~is_same_group]))
    return RowOrder(rows, np.diff(starts, append=len(rows)))


def are_rounded(group: FloatArray, draw: FloatArray) -> bool:
    """Tell whether step numbers rise, but have so few digits that neighbours tie."""
    if (largest := draw.max()) < 10**_PRINTED_DIGITS:
        return False
    steps = order_by(group, None).steps(draw)
    unit = 10.0 ** (len(f"{largest:.0f}") - _PRINTED_DIGITS)
    is_coarse = (draw[draw >= unit * 10 ** (_PRINTED_DIGITS - 1)] % unit == 0).all()
    # One step that a resumed run wrote again hardly lowers the mean.
    return bool(is_coarse and len(steps) and steps.min() == 0 and 0 < steps.mean() < 0.99 * unit)


def latest_rows(steps: FloatArray) -> RowOrder:
    """Drop the rows that a run wrote again after it was resumed from an earlier step."""
    least_later = np.append(np.minimum.accumulate(steps[::-1])[-2::-1], np.inf)
    kept = np.flatnonzero(steps < least_later)
    if len(steps) > 2 and kept[0] > 1:
        raise InputError(
            f"the step numbers start again in row {kept[0] + 1:,}; give each run its own file"
        )
    setbacks = np.flatnonzero(np.diff(steps) <= 0) + 1
    # A job may die and resume from one checkpoint many times.
    setbacks = setbacks[np.diff(steps[setbacks], prepend=np.nan) != 0]
    if len(setbacks) > _FEW_RESUMPTIONS and (
        2 * np.count_nonzero(np.diff(setbacks) < _MIN_ROWS_BETWEEN_RESUMPTIONS) >= len(setbacks)
        or len(kept) < (1 - _MAX_REPLACED_SHARE) * len(steps)
    ):
        raise InputError(
            f"the step numbers go back {len(setbacks):,} times, first in row {setbacks[0] + 1:,}, "
            "so it mixes several runs; tell them apart in a column named chain, "
            "or give each its own file"
        )
    return RowOrder(kept, np.array([len(kept)]))
