"""Stan's maps from free numbers to constrained parameters, each with its log Jacobian."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from mixwell.predict import _algebra as algebra
from mixwell.predict._algebra import flipped, padded
from mixwell.predict._tape import Numbers, last_axis, moved, running, tape_of, total

Constrained = tuple[Numbers, Numbers]


def bounded(y: Numbers, bounds: Mapping[str, Numbers]) -> Constrained:
    finite = {name: x for name, x in bounds.items() if tape_of(x) or np.isfinite(x).all()}
    match finite:
        case {"lower": lower, "upper": upper}:
            log_share = algebra.log_inv_logit(y)
            width = upper - lower
            return lower + width * np.exp(log_share), np.log(width) + 2 * log_share - y
        case {"lower": lower}:
            return lower + np.exp(y), y
        case {"upper": upper}:
            return upper - np.exp(y), y
        case {"multiplier": multiplier}:
            return finite.get("offset", 0) + multiplier * y, np.log(multiplier) + np.zeros(y.shape)
        case {"offset": offset}:
            return offset + y, 0.0
    return y, 0.0


def _ordered(y: Numbers) -> Constrained:
    return running(np.add, algebra.joined([y[..., :1], np.exp(y[..., 1:])])), y[..., 1:]


def _sum_to_zero(y: Numbers) -> Numbers:
    n = np.arange(1, y.shape[-1] + 1)
    w = y / np.sqrt(n * (n + 1))
    return padded(running(np.add, w[..., ::-1])[..., ::-1], after=0) - padded(n * w, before=0)


def _zero_margins(y: Numbers) -> Constrained:
    z = flipped(_sum_to_zero(flipped(_sum_to_zero(y))))
    return moved(lambda x: np.roll(x, -1, axis=(-2, -1)), z), 0.0


def _simplex(y: Numbers) -> Constrained:
    logs = algebra.log_softmax(_sum_to_zero(y))
    return np.exp(logs), logs


def _stochastic_columns(y: Numbers) -> Constrained:
    x, jacobian = _simplex(flipped(y))
    return flipped(x), jacobian


def _unit_vector(y: Numbers) -> Constrained:
    squares = last_axis(np.add, y * y)
    return y / np.sqrt(squares)[..., None], -0.5 * squares


def _triangle(y: Numbers, *, with_diagonal: bool) -> tuple[Numbers, np.ndarray]:
    """Lay `y` out by rows in a lower triangle. Also return which places it fills."""
    size = math.isqrt(2 * y.shape[-1]) + (not with_diagonal)
    filled = np.tri(size, k=with_diagonal - 1, dtype=bool)
    return padded(y, before=0)[..., filled * filled.cumsum().reshape(size, size)], filled


def _correlation_factor(y: Numbers) -> Constrained:
    z, below = _triangle(np.tanh(y), with_diagonal=False)
    logs = np.log1p(-z * z)
    left = running(np.add, logs) - logs
    return (z + np.eye(len(below))) * np.exp(left / 2), (logs + left / 2)[..., below]


def _correlations(y: Numbers) -> Constrained:
    factor, jacobian = _correlation_factor(y)
    logs = np.log(algebra.diagonal(factor))
    jacobian = total(jacobian) + total(logs * np.arange(logs.shape[-1])[::-1])
    return algebra.product(factor, flipped(factor)), jacobian


def _covariance_factor(y: Numbers) -> Constrained:
    z, filled = _triangle(y, with_diagonal=True)
    logs, on_diagonal = algebra.diagonal(z), np.eye(len(filled), dtype=bool)
    return moved(lambda a, b: np.where(on_diagonal, a[..., None], b), np.exp(logs), z), logs


def _covariances(y: Numbers) -> Constrained:
    factor, logs = _covariance_factor(y)
    return algebra.product(factor, flipped(factor)), logs * (1 + np.arange(logs.shape[-1], 0, -1))


class Type(NamedTuple):
    kind: str
    free_shape: Callable[..., tuple[int, ...]] = lambda *sizes: sizes
    constrain: Callable[[Numbers], Constrained] | None = None


TYPES = {
    "int": Type("scalar"),
    "real": Type("scalar"),
    "vector": Type("vector"),
    "row_vector": Type("row"),
    "matrix": Type("matrix"),
    "ordered": Type("vector", constrain=_ordered),
    "positive_ordered": Type("vector", constrain=lambda y: (running(np.add, np.exp(y)), y)),
    "unit_vector": Type("vector", constrain=_unit_vector),
    "simplex": Type("vector", lambda k: (k - 1,), _simplex),
    "sum_to_zero_vector": Type("vector", lambda k: (k - 1,), lambda y: (_sum_to_zero(y), 0.0)),
    "sum_to_zero_matrix": Type("matrix", lambda n, m: (n - 1, m - 1), _zero_margins),
    "row_stochastic_matrix": Type("matrix", lambda n, m: (n, m - 1), _simplex),
    "column_stochastic_matrix": Type("matrix", lambda n, m: (n - 1, m), _stochastic_columns),
    "cholesky_factor_corr": Type("matrix", lambda k, _: (math.comb(k, 2),), _correlation_factor),
    "corr_matrix": Type("matrix", lambda k, _: (math.comb(k, 2),), _correlations),
    "cholesky_factor_cov": Type("matrix", lambda k, _: (math.comb(k + 1, 2),), _covariance_factor),
    "cov_matrix": Type("matrix", lambda k, _: (math.comb(k + 1, 2),), _covariances),
}
