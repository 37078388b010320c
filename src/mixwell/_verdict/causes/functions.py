"""Telling from the draws that a variable is computed from others.

A ridge also ties variables closely. But what a polynomial leaves of a function keeps shrinking as
its degree rises, while what it leaves of a ridge is noise, and stays. The fits are made to the
steps between draws, since slow variables resemble one another by chance and their steps do not.
"""

from itertools import chain, combinations_with_replacement

import numpy as np

from mixwell._base.forks import no_fork
from mixwell._base.types import Flags, FloatArray

_MOST_ARGUMENTS, _DEGREES = 3, (3, 5)
_FEWEST_STEPS, _PROBED_STEPS = 150, 24
# An argument is worth trying if its steps agree this well with what is left.
_LEAST_AGREEMENT = 0.15
# For a function, the lower degree leaves errors of at most `_CLOSE` times the usual step, and the
# higher degree leaves at most `_SHRINKS` times those.
_CLOSE, _SHRINKS = 0.1, 0.5
# The typical error of a number that was written with six digits.
_ROUNDING = 3e-6


@np.errstate(all="ignore")
def is_function(values: FloatArray, others: FloatArray) -> bool:
    """Tell whether `values` (chain, draw) is a smooth function of a few `others`, or a sum."""
    if others.shape[2] == 0 or np.count_nonzero(np.diff(values)) < _FEWEST_STEPS:
        return False
    if _is_monotone(values.ravel(), others.reshape(values.size, -1)) or _is_fitted(values, others):
        return True
    # Products and ratios are easier to fit on the log scale.
    both = np.dstack([values, others])
    if not (is_positive := both.min(axis=(0, 1)) > 0).any():
        return False
    both[:, :, is_positive] = np.log(both[:, :, is_positive])
    return _is_fitted(both[:, :, 0], both[:, :, 1:])


def _is_monotone(values: FloatArray, others: FloatArray) -> bool:
    """Tell whether some column of `others` only rises, or only falls, as `values` rises."""
    order = np.argsort(values)
    rises = np.flatnonzero(np.diff(values[order]) > 0)
    # The first few steps rule out nearly every column.
    for places in (rises[:_PROBED_STEPS], rises):
        steps = others[order[places + 1]] - others[order[places]]
        is_kept = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
        others, steps = others[:, is_kept], steps[:, is_kept]
    return bool((np.count_nonzero(steps, axis=0) >= _FEWEST_STEPS / 2).any())


def _is_fitted(values: FloatArray, others: FloatArray) -> bool:
    moves = np.diff(values) != 0
    target = np.diff(values)[moves]
    # Long steps are scaled down to the usual length, so that a few do not decide the fit.
    scales = np.maximum(np.abs(target) / _size(target), 1)
    target = target / scales
    # The sd of very large or very small numbers would be infinite or 0.
    others = others / np.maximum(others.max(axis=(0, 1)), -others.min(axis=(0, 1)))
    others -= others.mean(axis=(0, 1))
    others /= np.sqrt(np.einsum("cdv,cdv->v", others, others) / values.size)
    others[:, :, ~np.isfinite(others[0, 0])] = 0
    if not np.isfinite(np.square(target).sum()):
        return False

    def left_by(terms: FloatArray) -> FloatArray:
        design = np.diff(terms, axis=1)[moves] / scales[:, np.newaxis]
        with no_fork:
            return np.asarray(target - design @ np.linalg.lstsq(design, target, rcond=None)[0])

    exact = min(_ROUNDING * float(np.abs(values).mean()), _CLOSE**2 * _size(target))
    chosen: list[int] = []
    left = target
    # A product of two centred variables follows neither, but its size follows theirs.
    by_size = _agreements(np.diff(np.abs(values - values.mean()))[moves], np.abs(others), moves)
    for _ in range(min(_MOST_ARGUMENTS, others.shape[2])):
        partners = (others, *(others[:, :, [column]] for column in chosen))
        terms = chain([others], (others * partner for partner in partners))
        scores = np.fmax.reduce([*(_agreements(left, each, moves) for each in terms), by_size])
        scores[chosen] = by_size[:] = 0
        if not scores.max() >= _LEAST_AGREEMENT:
            break
        chosen.append(int(scores.argmax()))
        left = left_by(_powers(others[:, :, chosen], _DEGREES[0]))
        if _size(left) <= _CLOSE * _size(target):
            finer = _powers(others[:, :, chosen], _DEGREES[1])
            shrunk = _SHRINKS * _size(left) * (1 - finer.shape[2] / len(target))
            if _size(left_by(finer)) <= max(shrunk, exact):
                return True
    may_be_sum = len(chosen) == _MOST_ARGUMENTS and others.shape[2] <= len(target) / 4
    return may_be_sum and _size(left_by(others)) <= exact


def _size(errors: FloatArray) -> float:
    return float(np.sort(np.abs(errors))[len(errors) // 2])


def _agreements(target: FloatArray, terms: FloatArray, moves: Flags) -> FloatArray:
    """Correlate the signs of each term's steps with those of `target`, which has one per move.

    No long step can sway signs.
    """
    later, earlier = terms[:, 1:], terms[:, :-1]
    signs = ((later > earlier).view(np.int8) - (later < earlier).view(np.int8))[moves]
    agreed = signs * np.sign(target).astype(np.int8)[:, np.newaxis]
    return np.asarray(np.abs(agreed.sum(axis=0, dtype=np.int32)) / len(target))


def _powers(arguments: FloatArray, degree: int) -> FloatArray:
    """Give every product of up to `degree` arguments."""
    terms: dict[tuple[int, ...], FloatArray] = {(): np.ones(arguments.shape[:2])}
    for count in range(1, degree + 1):
        for factors in combinations_with_replacement(range(arguments.shape[2]), count):
            terms[factors] = terms[factors[:-1]] * arguments[:, :, factors[-1]]
    return np.dstack(list(terms.values())[1:])
