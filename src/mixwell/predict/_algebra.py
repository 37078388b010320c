"""Formulas that Stan's functions, distributions and constraints share, for traced arrays too."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mixwell.predict._tape import Numbers, allow_array, last_axis, lgamma, moved, tape_of, where


def log_inv_logit(x: Numbers) -> Numbers:
    return -np.logaddexp(0, -x)


def inv_logit(x: Numbers) -> Numbers:
    return np.exp(log_inv_logit(x))


def log1m_exp(x: Numbers) -> Numbers:
    return np.log1p(-np.exp(x))


def log_softmax(x: Numbers) -> Numbers:
    return x - last_axis(np.logaddexp, x)[..., None]


def lbeta(a: Numbers, b: Numbers) -> Numbers:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def lchoose(n: Numbers, k: Numbers) -> Numbers:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def times(weight: Numbers, x: Numbers) -> Numbers:
    """A product in which a weight of 0 in the data cancels even an infinite `x`."""
    return weight * x if tape_of(weight) else where(weight == 0, 0.0, weight * x)


def only_if(condition: Numbers) -> Numbers:
    """A term of the log density that rejects the points at which `condition` is false."""
    return np.log(1.0 * condition)


def joined(parts: Sequence[Numbers], axis: int = -1) -> Numbers:
    allow_array(sum(map(np.size, parts)))
    return moved(lambda *arrays: np.concatenate(arrays, axis), *parts)


def stacked(parts: Sequence[Numbers], axis: int = 0) -> Numbers:
    allow_array(len(parts), np.size(parts[0]))
    return moved(lambda *arrays: np.stack(arrays, axis), *parts)


def padded(x: Numbers, before: Any = None, after: Any = None) -> Numbers:
    """Put a constant before or after the last axis."""
    ends = [np.full((*x.shape[:-1], int(end is not None)), end or 0.0) for end in (before, after)]
    return joined([ends[0], x, ends[1]])


def flipped(x: Numbers) -> Numbers:
    return moved(lambda array: np.swapaxes(array, -1, -2), x)


def diagonal(x: Numbers) -> Numbers:
    return moved(lambda array: np.diagonal(array, axis1=-2, axis2=-1), x)


def product(a: Numbers, b: Numbers) -> Numbers:
    """The product of two matrices."""
    if a.shape[-1] != b.shape[-2]:
        raise ValueError("the sizes of a product do not match")
    allow_array(a.shape[-2], b.shape[-1], 1 + a.shape[-1] // 100)
    if not tape_of(a, b):
        return a @ b
    return last_axis(np.add, a[..., :, None, :] * flipped(b)[..., None, :, :])


def cholesky(a: Numbers) -> Numbers:
    allow_array(len(a), len(a), 1 + len(a) // 100)
    if not tape_of(a):
        return np.linalg.cholesky(a)
    factor = moved(lambda steps, zero: np.full_like(steps, zero), a, 0.0)
    for j in range(len(a)):
        rest = a[j:, j] - last_axis(np.add, factor[j:, :j] * factor[j, :j])
        factor.steps[j:, j] = (rest / np.sqrt(rest[0])).steps
    return factor


def solve_lower(factor: Numbers, b: Numbers) -> Numbers:
    """Solve `factor @ x = b` for each vector along the last axis of `b`."""
    allow_array(np.size(b), 1 + len(factor) // 10)
    x = np.zeros((*b.shape[:-1], 0))
    for i in range(len(factor)):
        rest = b[..., i] - last_axis(np.add, x * factor[i, :i])
        x = joined([x, (rest / factor[i, i])[..., None]])
    return x
