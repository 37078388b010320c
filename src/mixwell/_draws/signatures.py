"""Whether a column's values fit a role.

Each test takes a (chain, draw) array, in which NaN may pad a short chain.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray

Test: TypeAlias = Callable[[FloatArray], bool]

# Fewer rises than this could be a parameter's by chance.
_MIN_RISES = 12
# A clock starts again when its run is resumed.
_RISES_PER_FALL = 50
# Some step of every chain is all but certain to be accepted.
_SURE_ACCEPTANCE = 0.95


def anything(values: FloatArray) -> bool:
    """An energy may take any values, so it is held to the verdict instead."""
    return True


def _known(values: FloatArray) -> FloatArray:
    return values[~np.isnan(values)]


def _steps(values: FloatArray) -> FloatArray:
    with np.errstate(over="ignore", invalid="ignore"):
        return _known(np.diff(values))


def varies(values: FloatArray) -> bool:
    return bool(np.fmin.reduce(values, None) < np.fmax.reduce(values, None))


def is_never_negative(values: FloatArray) -> bool:
    return bool(np.fmin.reduce(values, None) >= 0)


def are_whole(values: FloatArray) -> bool:
    known = _known(values)
    return bool(known.size and (np.isfinite(known) & (known == np.floor(known))).all())


def are_counts(values: FloatArray) -> bool:
    return are_whole(values) and bool(np.nanmin(values) >= 1)


def are_flags(values: FloatArray) -> bool:
    return are_whole(values) and bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)


def is_fixed_in_each_chain(values: FloatArray) -> bool:
    return not (np.fmin.reduce(values, 1) < np.fmax.reduce(values, 1)).any()


def are_jittered(values: FloatArray, tuned: FloatArray) -> bool:
    """Each is its `tuned` value times a random factor of mean 1, within 5 standard errors."""
    with np.errstate(all="ignore"):
        jitter = np.nan_to_num(values / tuned - 1, posinf=1)
        is_centred = np.square(jitter.sum(axis=1)) <= 25 * np.square(jitter).sum(axis=1)
    return bool(is_centred.all() and np.abs(jitter).max() < 1)


def are_acceptances(values: FloatArray) -> bool:
    is_reached = (np.fmax.reduce(values, 1) >= _SURE_ACCEPTANCE).all()
    return bool(is_reached and is_never_negative(values) and _often(values <= 1, values))


def are_energy_errors(values: FloatArray) -> bool:
    """The error of each step is new, so its sign keeps changing."""
    return _often(np.sign(values[:, 1:]) * np.sign(values[:, :-1]) <= 0, values)


def _often(holds: NDArray[np.bool_], values: FloatArray) -> bool:
    """Tell whether something holds for a fifth of the draws of each chain, and none is missing."""
    is_known = ~np.isnan(values)
    has_holes = (is_known[:, 1:] > is_known[:, :-1]).any()
    return bool(not has_holes and (5 * holds.sum(axis=1) >= is_known.sum(axis=1)).all())


def is_running_mean(values: FloatArray) -> bool:
    """The mean of t probabilities moves by at most 1 / t with the next."""
    with np.errstate(over="ignore", invalid="ignore"):
        moves = np.abs(np.diff(values)) * np.arange(1, values.shape[1])
    return is_never_negative(values) and not (moves > 1).any()


def is_clock(values: FloatArray) -> bool:
    steps = _steps(values)
    return int((steps > 0).sum()) >= max(_MIN_RISES, _RISES_PER_FALL * int((steps < 0).sum()))


def runs_counted(values: FloatArray, *, is_named: bool) -> int:
    """Tell how often a column counts up: 1 for a counter, more for stacked chains, else 0.

    Under a name that says it numbers the rows, it may skip. Otherwise its steps must be equal.
    """
    if not are_whole(values[:, :2]) or not are_whole(values):
        return 0
    steps = _steps(values)
    rises = steps[steps > 0]
    if not is_named and (len(rises) < _MIN_RISES or (rises != rises[0]).any()):
        return 0
    if len(rises) == len(steps):
        return 1
    runs = len(steps) - len(rises) + 1
    if len(values) > 1 or values.size % runs or len(rises) < _MIN_RISES * runs:
        return 0
    return runs if (values.reshape(runs, -1) == values[:, : values.size // runs]).all() else 0


def sums_to_one(values: FloatArray) -> bool:
    """Tell whether a column sums to one in all, or once for each chain."""
    if values.size < 2 or not is_never_negative(values):
        return False
    with np.errstate(over="ignore"):
        by_chain = np.nansum(values, axis=1)
        is_one = np.abs(np.append(by_chain.sum(), by_chain) - 1) < 1e-4
    return bool(is_one[0] or is_one[1:].all())


def are_holding_times(values: FloatArray) -> bool:
    """The times for which a Metropolis chain stays put are mostly 1, with a long tail."""
    if not are_counts(values) or (counts := _known(values)).min() > 1:
        return False
    often = np.unique(counts, return_counts=True)[1]
    is_sorted = (counts[1:] >= counts[:-1]).all()
    return bool(
        often.argmax() == 0 and counts.max() / 2 > np.median(counts) + 0.5 and not is_sorted
    )
