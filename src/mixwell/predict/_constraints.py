"""Stan's maps from free numbers to constrained parameters, each with its log Jacobian."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from mixwell.predict import _algebra as algebra
from mixwell.predict._algebra import flipped, padded
from mixwell.predict._tape import Numbers, last_axis, moved, running, tape_of, total, where

Constrained = tuple[Numbers, Numbers]


def bounded(y: Numbers, bounds: Mapping[str, Numbers]) -> Constrained:
    if "offset" in bounds or "multiplier" in bounds:
        multiplier = bounds.get("multiplier", 1.0)
        return bounds.get("offset", 0.0) + multiplier * y, np.log(multiplier) + np.zeros(y.shape)
    if not bounds:
        return y, 0.0
    lower, upper = bounds.get("lower", -np.inf), bounds.get("upper", np.inf)
    if {np.shape(lower), np.shape(upper)} - {(), y.shape}:
        raise ValueError("the sizes do not match")
    # An infinite bound is none, element by element.
    has_lower, has_upper = (True if tape_of(x) else ~np.isinf(x) for x in (lower, upper))

    def chosen(both: Numbers, from_below: Numbers, from_above: Numbers, free: Numbers) -> Numbers:
        return where(
            has_lower, where(has_upper, both, from_below), where(has_upper, from_above, free)
        )

    log_share, width = algebra.log_inv_logit(y), upper - lower
    return (
        chosen(lower + width * np.exp(log_share), lower + np.exp(y), upper - np.exp(y), y),
        chosen(np.log(width) + 2 * log_share - y, y, y, 0.0),
    )


def _ordered(y: Numbers, _: int) -> Constrained:
    return running(np.add, algebra.joined([y[..., :1], np.exp(y[..., 1:])])), y[..., 1:]


def _sum_to_zero(y: Numbers) -> Numbers:
    n = np.arange(1, y.shape[-1] + 1)
    w = y / np.sqrt(n * (n + 1))
    return padded(running(np.add, w[..., ::-1])[..., ::-1], after=0) - padded(n * w, before=0)


def _zero_margins(y: Numbers, *_: int) -> Constrained:
    z = flipped(_sum_to_zero(flipped(_sum_to_zero(y))))
    return moved(lambda x: np.roll(x, -1, axis=(-2, -1)), z), 0.0


def _simplex(y: Numbers, *_: int) -> Constrained:
    logs = algebra.log_softmax(_sum_to_zero(y))
    return np.exp(logs), logs


def _stochastic_columns(y: Numbers, *_: int) -> Constrained:
    x, jacobian = _simplex(flipped(y))
    return flipped(x), jacobian


def _unit_vector(y: Numbers, _: int) -> Constrained:
    squares = last_axis(np.add, y * y)
    return y / np.sqrt(squares)[..., None], -0.5 * squares


def _triangle(y: Numbers, filled: np.ndarray) -> Numbers:
    """Lay `y` out by rows, in the places that are `filled`."""
    return padded(y, before=0)[..., filled * filled.cumsum().reshape(filled.shape)]


def _correlation_factor(y: Numbers, size: int, _: int) -> Constrained:
    below = np.tri(size, k=-1, dtype=bool)
    z = _triangle(np.tanh(y), below)
    logs = np.log1p(-z * z)
    left = running(np.add, logs) - logs
    return (z + np.eye(size)) * np.exp(left / 2), (logs + left / 2)[..., below]


def _correlations(y: Numbers, size: int, _: int) -> Constrained:
    # Here Stan fills the triangle by columns.
    by_columns = np.zeros((size, size), int)
    by_columns.T[np.triu_indices(size, 1)] = np.arange(y.shape[-1])
    factor, jacobian = _correlation_factor(
        y[..., by_columns[np.tril_indices(size, -1)]], size, size
    )
    logs = np.log(algebra.diagonal(factor))
    jacobian = total(jacobian) + total(logs * np.arange(logs.shape[-1])[::-1])
    return algebra.product(factor, flipped(factor)), jacobian


def _covariance_factor(y: Numbers, rows: int, columns: int) -> Constrained:
    z = _triangle(y, np.tri(rows, columns, dtype=bool))
    logs, on_diagonal = algebra.diagonal(z), np.eye(rows, columns, dtype=bool)
    return moved(lambda a, b: np.where(on_diagonal, a[..., None, :], b), np.exp(logs), z), logs


def _covariances(y: Numbers, size: int, _: int) -> Constrained:
    factor, logs = _covariance_factor(y, size, size)
    return algebra.product(factor, flipped(factor)), logs * (1 + np.arange(logs.shape[-1], 0, -1))


class Type(NamedTuple):
    kind: str
    free_shape: Callable[..., tuple[int, ...]] = lambda *sizes: sizes
    constrain: Callable[..., Constrained] | None = None  # of the free numbers and the sizes


TYPES = {
    "int": Type("scalar"),
    "real": Type("scalar"),
    "vector": Type("vector"),
    "row_vector": Type("row"),
    "matrix": Type("matrix"),
    "ordered": Type("vector", constrain=_ordered),
    "positive_ordered": Type("vector", constrain=lambda y, _: (running(np.add, np.exp(y)), y)),
    "unit_vector": Type("vector", constrain=_unit_vector),
    "simplex": Type("vector", lambda k: (k - 1,), _simplex),
    "sum_to_zero_vector": Type("vector", lambda k: (k - 1,), lambda y, _: (_sum_to_zero(y), 0.0)),
    "sum_to_zero_matrix": Type("matrix", lambda n, m: (n - 1, m - 1), _zero_margins),
    "row_stochastic_matrix": Type("matrix", lambda n, m: (n, m - 1), _simplex),
    "column_stochastic_matrix": Type("matrix", lambda n, m: (n - 1, m), _stochastic_columns),
    "cholesky_factor_corr": Type("matrix", lambda k, _: (math.comb(k, 2),), _correlation_factor),
    "corr_matrix": Type("matrix", lambda k, _: (math.comb(k, 2),), _correlations),
    "cholesky_factor_cov": Type(
        "matrix", lambda n, m: (n * m - math.comb(m, 2),), _covariance_factor
    ),
    "cov_matrix": Type("matrix", lambda k, _: (math.comb(k + 1, 2),), _covariances),
}
