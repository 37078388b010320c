"""Telling from the draws that a variable is computed from others.

A ridge also ties variables closely. But what a polynomial leaves of a function keeps shrinking as
its degree rises, while what it leaves of a ridge is noise, and stays. The fits are made to the
steps between draws, since slow variables resemble one another by chance and their steps do not.
"""

from itertools import combinations_with_replacement

import numpy as np

from mixwell._base.types import FloatArray

_MOST_ARGUMENTS, _DEGREES = 3, (3, 5)
_FEWEST_STEPS = 150
# An argument is worth trying if its steps agree this well with what is left.
_LEAST_AGREEMENT = 0.15
# A function is fitted this closely, and the higher degree leaves at most this share of the rest.
_CLOSE, _SHRINKS = 0.1, 0.5
# The typical error of a number that was written with six digits.
_ROUNDING = 3e-6


@np.errstate(all="ignore")
def is_function(values: FloatArray, others: FloatArray) -> bool:
    """Tell whether `values` (chain, draw) is a smooth function of a few `others`, or a sum."""
    if others.shape[2] == 0 or np.count_nonzero(np.diff(values)) < _FEWEST_STEPS:
        return False
    order = np.argsort(values, axis=None)
    rises = np.diff(values.ravel()[order]) > 0
    in_order = np.diff(others.reshape(values.size, -1)[order], axis=0)[rises]
    is_monotone = (in_order >= 0).all(axis=0) | (in_order <= 0).all(axis=0)
    if (is_monotone & (np.count_nonzero(in_order, axis=0) >= _FEWEST_STEPS / 2)).any():
        return True
    both = np.dstack([values, others])
    is_positive = (both > 0).all(axis=(0, 1))
    views = [both, *([np.where(is_positive, np.log(both), both)] if is_positive.any() else [])]
    return any(_is_fitted(view[:, :, 0], view[:, :, 1:]) for view in views)


def _is_fitted(values: FloatArray, others: FloatArray) -> bool:
    moves = np.diff(values) != 0
    target = np.diff(values)[moves]
    # Long steps are scaled down to the usual length, so that a few do not decide the fit.
    scales = np.maximum(np.abs(target) / _size(target), 1)
    target = target / scales
    # The sd of very large or very small numbers would be infinite or 0.
    others = np.ldexp(others, -np.frexp(np.abs(others).max(axis=(0, 1)))[1])
    others = np.nan_to_num((others - others.mean(axis=(0, 1))) / others.std(axis=(0, 1)))
    if not np.isfinite(np.square(target).sum()):
        return False

    def steps(terms: FloatArray) -> FloatArray:
        return np.asarray(np.diff(terms, axis=1)[moves] / scales[:, np.newaxis])

    def left_by(terms: FloatArray) -> FloatArray:
        design = steps(terms)
        return np.asarray(target - design @ np.linalg.lstsq(design, target, rcond=None)[0])

    exact = min(_ROUNDING * float(np.abs(values).mean()), _CLOSE**2 * _size(target))
    chosen: list[int] = []
    left = target
    # A product of two centred variables follows neither, but its size follows theirs.
    by_size = _agreements(np.diff(np.abs(values - values.mean()))[moves], steps(np.abs(others)))
    for _ in range(min(_MOST_ARGUMENTS, others.shape[2])):
        partners = (1.0, others, *(others[:, :, [column]] for column in chosen))
        scores = np.fmax.reduce(
            [*(_agreements(left, steps(others * x)) for x in partners), by_size]
        )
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


def _agreements(target: FloatArray, terms: FloatArray) -> FloatArray:
    """Give the correlation of each term's signs with the target's, which no long step can sway."""
    return np.asarray(np.abs(np.sign(target) @ np.sign(terms)) / len(target))


def _powers(arguments: FloatArray, degree: int) -> FloatArray:
    """Give every product of up to `degree` arguments."""
    terms: dict[tuple[int, ...], FloatArray] = {(): np.ones(arguments.shape[:2])}
    for count in range(1, degree + 1):
        for factors in combinations_with_replacement(range(arguments.shape[2]), count):
            terms[factors] = terms[factors[:-1]] * arguments[:, :, factors[-1]]
    return np.dstack(list(terms.values())[1:])
