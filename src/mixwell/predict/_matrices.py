"""Stan's functions of linear algebra, and its covariance functions."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import exp, log, sqrt

from mixwell.predict import _algebra as algebra
from mixwell.predict._algebra import cholesky, diagonal, flipped, product, solve
from mixwell.predict._budget import spend
from mixwell.predict._containers import paired
from mixwell.predict._distributions import Formula
from mixwell.predict._tape import (
    Numbers,
    allow_array,
    data_only,
    last_axis,
    moved,
    required,
    total,
    where,
)
from mixwell.predict._values import Value, from_the_right, multiply, of_matrices, transposed


def _eye(size: Numbers) -> Numbers:
    return np.eye(allow_array(size, size)[0])


def _scaled_columns(x: Numbers, scales: Numbers) -> Numbers:
    if x.shape[1] != len(scales):
        raise ValueError("the sizes do not match")
    return x * scales


def _scaled_rows(scales: Numbers, x: Numbers) -> Numbers:
    return flipped(_scaled_columns(flipped(x), scales))


def _add_diag(x: Numbers, added: Numbers) -> Numbers:
    if np.shape(added) not in ((), (min(x.shape),)):
        raise ValueError("the sizes do not match")

    def with_diagonal(whole: np.ndarray, new: np.ndarray) -> np.ndarray:
        whole = whole.copy()
        whole[np.diag_indices(len(new))] = new
        return whole

    return moved(with_diagonal, x, diagonal(x) + added)


def _times_own_transpose(x: Numbers) -> Numbers:
    return product(x, flipped(x))


def _dots(kind: str, *values: Value) -> Value:
    """The products of matching rows, as a vector, or of matching columns, as a row."""
    terms = paired(np.multiply)(values[0].as_matrix(), values[-1].as_matrix())
    return Value(last_axis(np.add, terms if kind == "vector" else flipped(terms)), kind)


def _quad_form(a: Value, b: Value) -> Value:
    return multiply(transposed(b), multiply(a, b))


def _trace_quad_form(a: Value, b: Value) -> Value:
    return Value(total(paired(np.multiply)(b.x, multiply(a, b).x)))


def _solve_lower(factor: Numbers, b: Numbers) -> Numbers:
    return flipped(algebra.solve_lower(factor, flipped(b)))


def _solve_upper(factor: Numbers, b: Numbers) -> Numbers:
    return flipped(algebra.solve_upper(factor, flipped(b)))


def _solve_spd(a: Numbers, b: Numbers) -> Numbers:
    factor = cholesky(a)
    return _solve_upper(flipped(factor), _solve_lower(factor, b))


def _inverse_from_factor(factor: Numbers) -> Numbers:
    return _times_own_transpose(algebra.solve_lower(algebra.triangular(factor), _eye(len(factor))))


def _qr(part: int, x: Numbers) -> Numbers:
    algebra.spend_on_factoring(x)
    q, r = np.linalg.qr(data_only(x))
    signs = np.where(np.diag(r) < 0, -1, 1)
    return (q * signs, r * signs[:, None])[part]


def _eigenvalues(x: Numbers) -> Numbers:
    algebra.spend_on_factoring(x)
    return np.linalg.eigvalsh(algebra.symmetric(data_only(x)))


def _sparse_product(
    rows: Numbers, columns: Numbers, weights: Numbers, places: Numbers, starts: Numbers, b: Numbers
) -> Numbers:
    if (len(starts), len(b), starts[-1]) != (rows + 1, columns, len(weights) + 1):
        raise ValueError("the sizes do not match")
    if places.min(initial=1) < 1:
        raise IndexError("a column is below 1")
    terms = paired(np.multiply)(weights, b[places - 1])
    counts, sums = np.diff(starts), []
    for count in np.unique(counts):  # rows of equal length are summed together
        sums.append(
            last_axis(np.add, terms[starts[:-1][counts == count, None] - 1 + np.arange(count)])
        )
    return algebra.joined(sums)[np.argsort(np.argsort(counts, kind="stable"))]


def _covariance(of_squared_distance: Formula) -> Formula:
    def covariance(*arguments: Numbers) -> Numbers:
        *points, sigma, length = arguments
        x, y = (each if each.ndim == 2 else each[:, None] for each in (points[0], points[-1]))
        algebra.not_empty(flipped(x))
        if {x.shape[1], y.shape[1], *np.shape(length)} != {x.shape[1]}:
            raise ValueError("the sizes do not match")
        spend(30 * math.prod(allow_array(len(x), *y.shape)))
        squares = np.square(x[:, None] - y)
        if np.ndim(length):
            scaled = last_axis(np.add, squares / np.square(length))
        else:
            scaled = last_axis(np.add, squares) / np.square(length)
        is_valid = required(sigma > 0) + total(required(length > 0))
        return (np.square(sigma) + is_valid) * of_squared_distance(scaled)

    return covariance


def _matern(twice_smoothness: int, polynomial: Formula) -> Formula:
    def shape(squares: Numbers) -> Numbers:
        r = sqrt(twice_smoothness * squares)
        return polynomial(r) * exp(-r)

    return _covariance(shape)


_SCALARS: dict[str, Formula] = {
    "trace": lambda x: total(diagonal(x)),
    "determinant": lambda x: last_axis(np.multiply, algebra.determinant_factors(x)),
    "log_determinant": lambda x: total(log(abs(algebra.determinant_factors(x)))),
    "log_determinant_spd": lambda x: 2 * total(log(diagonal(cholesky(x)))),
}
_VECTORS: dict[str, Formula] = {
    "diagonal": diagonal,
    "eigenvalues_sym": _eigenvalues,
    "csr_matrix_times_vector": _sparse_product,
}
_MATRICES: dict[str, Formula] = {
    "identity_matrix": _eye,
    "diag_matrix": lambda x: where(_eye(len(x)) == 1, x, 0.0),
    "add_diag": _add_diag,
    "diag_pre_multiply": _scaled_rows,
    "diag_post_multiply": _scaled_columns,
    "quad_form_diag": lambda x, scales: _scaled_rows(scales, _scaled_columns(x, scales)),
    "crossprod": lambda x: _times_own_transpose(flipped(x)),
    "tcrossprod": _times_own_transpose,
    "multiply_lower_tri_self_transpose": lambda x: _times_own_transpose(
        where(np.tri(*x.shape, dtype=bool), x, 0.0)
    ),
    "symmetrize_from_lower_tri": lambda x: where(
        np.tri(algebra.side_of(x), dtype=bool), x, flipped(x)
    ),
    "cholesky_decompose": cholesky,
    "inverse": lambda x: solve(x, _eye(len(x))),
    "inverse_spd": lambda x: _inverse_from_factor(cholesky(x)),
    "chol2inv": _inverse_from_factor,
    "qr_thin_Q": partial(_qr, 0),
    "qr_thin_R": partial(_qr, 1),
    "gp_exp_quad_cov": _covariance(lambda squares: exp(-0.5 * squares)),
    "gp_exponential_cov": _matern(1, lambda r: 1),
    "gp_matern32_cov": _matern(3, lambda r: 1 + r),
    "gp_matern52_cov": _matern(5, lambda r: 1 + r + r * r / 3),
}
OF_ARRAYS = {"scalar": _SCALARS, "vector": _VECTORS, "matrix": _MATRICES}

OF_VALUES: dict[str, Callable[..., Value]] = {
    "rows_dot_product": partial(_dots, "vector"),
    "rows_dot_self": partial(_dots, "vector"),
    "columns_dot_product": partial(_dots, "row"),
    "columns_dot_self": partial(_dots, "row"),
    "quad_form": _quad_form,
    "quad_form_sym": lambda a, b: _quad_form(a._replace(x=algebra.symmetric(a.x)), b),
    "trace_quad_form": _trace_quad_form,
    "mdivide_left": partial(of_matrices, solve),
    "mdivide_right": partial(from_the_right, solve),
    "mdivide_left_spd": partial(of_matrices, _solve_spd),
    "mdivide_right_spd": partial(from_the_right, _solve_spd),
    "mdivide_left_tri_low": partial(of_matrices, _solve_lower),
    "mdivide_right_tri_low": partial(from_the_right, _solve_upper),
}
