"""Formulas that Stan's functions, distributions and constraints share, for traced arrays too."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mixwell.predict._budget import spend
from mixwell.predict._tape import (
    Numbers,
    allow_array,
    last_axis,
    lbeta,
    log1m_exp,
    moved,
    required,
    tape_of,
    total,
    where,
)


def is_near_zero(x: Numbers) -> Numbers:
    """Within Stan's tolerance for a symmetry, or for a sum to 1."""
    return x * x <= 1e-8**2


def log_inv_logit(x: Numbers) -> Numbers:
    return -np.logaddexp(0, -x)


def inv_logit(x: Numbers) -> Numbers:
    return np.exp(log_inv_logit(x))


def log_diff_exp(x: Numbers, y: Numbers) -> Numbers:
    is_nothing = y <= -np.inf
    return x + log1m_exp(where(is_nothing, -np.inf, y - x))


def not_empty(x: Numbers) -> Numbers:
    if not x.shape[-1]:
        raise ValueError("Stan needs an element here")
    return x


def log_softmax(x: Numbers) -> Numbers:
    return x - last_axis(np.logaddexp, not_empty(x))[..., None]


def lchoose(n: Numbers, k: Numbers) -> Numbers:
    return -lbeta(k + 1, n - k + 1) - np.log1p(n)


def times(weight: Numbers, x: Numbers) -> Numbers:
    """A product in which a weight of 0 in the data cancels even an infinite `x`."""
    return weight * x if tape_of(weight) else where(weight == 0, 0.0, weight * x)


def only_if(condition: Numbers) -> Numbers:
    """A term that makes the density 0 where `condition` is false, as outside a support."""
    return where(condition, 0.0, -np.inf)


def flat(x: Numbers) -> Numbers:
    return moved(np.ravel, x)


def joined(parts: Sequence[Numbers], axis: int = -1) -> Numbers:
    spend(3000 * len(parts) + 3 * allow_array(sum(map(np.size, parts)))[0])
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


def side_of(square: Numbers) -> int:
    rows, columns = square.shape
    if rows != columns:
        raise ValueError("the matrix is not square")
    return int(rows)


def _spoilt_unless(conditions: Numbers, a: Numbers) -> Numbers:
    return where(np.eye(len(a), dtype=bool), a + total(required(conditions)), a)


def symmetric(a: Numbers) -> Numbers:
    """`a`, with NaN on its diagonal if it is not symmetric."""
    spend(20_000 + 15 * a.size)
    above = np.triu_indices(side_of(a), 1)
    return _spoilt_unless(is_near_zero(a[above] - a[above[::-1]]), a)


def triangular(a: Numbers) -> Numbers:
    """`a`, with NaN on its diagonal if it has anything above it."""
    spend(20_000 + 15 * a.size)
    return _spoilt_unless(a[np.triu_indices(side_of(a), 1)] == 0, a)


def spend_on_factoring(a: Numbers, columns: int = 0) -> None:
    """Charge for a routine of LAPACK."""
    spend(20_000 + a.size * (20 + min(a.shape) / 2 + columns / 4))


def product(a: Numbers, b: Numbers) -> Numbers:
    """The product of two matrices."""
    if a.shape[-1] != b.shape[-2]:
        raise ValueError("the sizes of a product do not match")
    if not tape_of(a, b):
        allow_array(a.shape[-2], b.shape[-1])
        spend(a.size + b.size + a.size * b.shape[-1] / 8)
        return a @ b
    return last_axis(np.add, a[..., :, None, :] * flipped(b)[..., None, :, :])


def cholesky(a: Numbers) -> Numbers:
    """The lower factor, or NaN if `a` is not symmetric and positive definite."""
    a = symmetric(a)
    if not tape_of(a):
        spend_on_factoring(a)
        try:
            return np.linalg.cholesky(a)
        except np.linalg.LinAlgError:
            return np.full(a.shape, np.nan)
    factor = moved(lambda steps, zero: np.full_like(steps, zero), a, 0.0)
    for j in range(len(a)):
        rest = a[j:, j] - last_axis(np.add, factor[j:, :j] * factor[j, :j])
        factor.steps[j:, j] = (rest / np.sqrt(rest[0])).steps
    return factor


def solve_lower(factor: Numbers, b: Numbers) -> Numbers:
    """Solve `factor @ x = b` for each vector along the last axis of `b`."""
    if side_of(factor) != b.shape[-1]:
        raise ValueError("the sizes of a division do not match")
    x = np.zeros((*b.shape[:-1], 0))
    for i in range(len(factor)):
        rest = b[..., i] - last_axis(np.add, x * factor[i, :i])
        x = joined([x, (rest / factor[i, i])[..., None]])
    return x


def solve_upper(factor: Numbers, b: Numbers) -> Numbers:
    return solve_lower(factor[::-1, ::-1], b[..., ::-1])[..., ::-1]


def _reflected(rows: Numbers) -> Numbers:
    """Clear all below the diagonal by one Householder reflection a row, which needs no pivots."""
    done = []
    for j in range(len(rows)):
        column = rows[:, 0]
        length = np.sqrt(total(column * column)) * (1 - 2 * (column[0] < 0))
        normal = joined([column[:1] + length, column[1:]])
        along = last_axis(np.add, flipped(rows) * normal) / (length * normal[0])
        spend(5 * rows.size)
        rows = rows - normal[:, None] * along
        done.append(joined([np.zeros(j), rows[0]]))
        rows = rows[1:, 1:]
    return stacked(done)


def solve(a: Numbers, b: Numbers) -> Numbers:
    """Solve `a @ x = b` for a matrix `b`."""
    size = side_of(a)
    if not tape_of(a, b):
        spend_on_factoring(a, b.shape[1])
        return np.linalg.solve(a, b)
    rows = _reflected(joined([a, b]))
    return flipped(solve_upper(rows[:, :size], flipped(rows[:, size:])))


def determinant_factors(a: Numbers) -> Numbers:
    """Numbers whose product is the determinant."""
    side_of(a)
    return -diagonal(_reflected(a))
