"""Stan's built-in functions, from values to a value."""

import re
from collections.abc import Callable
from functools import partial, reduce
from itertools import zip_longest

import numpy as np
from numpy import exp, log, log1p, logaddexp, sqrt

from mixwell.predict import _algebra as algebra
from mixwell.predict._algebra import flipped, inv_logit, log1m_exp, log_inv_logit, product
from mixwell.predict._distributions import DENSITIES, LOG_TAILS, Formula
from mixwell.predict._tape import (
    NotUnderstoodError,
    Numbers,
    allow_array,
    last_axis,
    lgamma,
    log_normal_cdf,
    moved,
    running,
    total,
)
from mixwell.predict._values import OWN_AXES, Value, elementwise, multiply, real, transposed

Function = Callable[..., Value]
DENSITY = re.compile(r"(\w+)_lu?p[dm]f")
_TAIL = re.compile(r"(\w+)_(lcdf|lccdf|cdf)")

_ELEMENTWISE: dict[str, Formula] = {
    name: getattr(np, name)
    for name in "abs exp expm1 log log1p sqrt square sin cos tanh floor ceil".split()  # noqa: SIM905
} | {
    "pi": lambda: np.pi,
    "e": lambda: np.e,
    "sqrt2": lambda: sqrt(2),
    "machine_precision": lambda: np.finfo(float).eps,
    "positive_infinity": lambda: np.inf,
    "negative_infinity": lambda: -np.inf,
    "not_a_number": lambda: np.nan,
    "is_nan": np.isnan,
    "is_inf": np.isinf,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "to_int": lambda x: np.trunc(x).astype(np.int64),
    "step": lambda x: 1.0 * (x >= 0),
    "int_step": lambda x: x > 0,
    "fmin": np.minimum,
    "fmax": np.maximum,
    "fdim": lambda x, y: np.maximum(x - y, 0.0),
    "fma": lambda x, y, z: x * y + z,
    "pow": np.power,
    "cbrt": np.cbrt,
    "inv": lambda x: 1 / x,
    "inv_sqrt": lambda x: 1 / sqrt(x),
    "inv_square": lambda x: 1 / (x * x),
    "hypot": lambda x, y: sqrt(x * x + y * y),
    "log2": lambda x: log(x) / log(2),
    "log10": lambda x: log(x) / log(10),
    "log1m": lambda x: log1p(-x),
    "log1p_exp": lambda x: logaddexp(0, x),
    "log1m_exp": log1m_exp,
    "log_diff_exp": lambda x, y: x + log1m_exp(y - x),
    "lmultiply": lambda x, y: algebra.times(x, log(y)),
    "logit": lambda p: log(p) - log1p(-p),
    "inv_logit": inv_logit,
    "log_inv_logit": log_inv_logit,
    "log1m_inv_logit": lambda x: log_inv_logit(-x),
    "inv_cloglog": lambda x: 1 - exp(-exp(x)),
    "Phi": lambda x: exp(log_normal_cdf(x)),
    "Phi_approx": lambda x: inv_logit(x * (0.07056 * x * x + 1.5976)),
    "tan": lambda x: np.sin(x) / np.cos(x),
    "atan": np.arctan,
    "atanh": lambda x: (log1p(x) - log1p(-x)) / 2,
    "lgamma": lgamma,
    "tgamma": lambda x: exp(lgamma(x)),
    "lbeta": algebra.lbeta,
    "lchoose": algebra.lchoose,
}


def _flat(x: Numbers) -> Numbers:
    return moved(np.ravel, x)


def _by_columns(value: Value) -> Numbers:
    return _flat(flipped(value.x) if value.kind == "matrix" else value.x)


def _extreme(better: np.ufunc, *arrays: Numbers) -> Numbers:
    x = algebra.joined([*map(_flat, arrays)])
    return better.reduce(x) if isinstance(x, np.ndarray) else reduce(better, x)


def _variance(x: Numbers) -> Numbers:
    return total(np.square(x - total(x) / x.size)) / (x.size - 1)


def _log_sum_exp(x: Numbers, other: Numbers = None) -> Numbers:
    return last_axis(logaddexp, _flat(x)) if other is None else logaddexp(x, other)


def _log_mix(weight: Numbers, first: Numbers, second: Numbers = None) -> Numbers:
    if second is None:
        return total(last_axis(logaddexp, log(weight) + first))
    return logaddexp(log(weight) + first, log1p(-weight) + second)


def _filled(x: Numbers, *sizes: Numbers) -> Numbers:
    shape = allow_array(*sizes, *np.shape(x))
    return moved(lambda array: np.broadcast_to(array, shape), x)


def _rep_matrix(value: Value, *sizes: Value) -> Value:
    repeated = _filled(real(value.x), *(size.x for size in sizes))
    return Value(flipped(repeated) if value.kind == "vector" else repeated, "matrix")


def _to_matrix(value: Value, *sizes: Value) -> Value:
    value = value._replace(x=real(value.x))
    if not sizes:
        return Value(value.x if value.x.ndim == 2 else value.as_matrix(), "matrix")
    rows, columns = (int(size.x) for size in sizes)
    return Value(moved(lambda x: x.reshape(columns, rows).T, _by_columns(value)), "matrix")


def _append(axis: int, along: str, *parts: Value) -> Value:
    if all(part.kind in ("scalar", along) for part in parts):
        return Value(algebra.joined([_flat(part.x) for part in parts]), along)
    return Value(algebra.joined([part.as_matrix() for part in parts], axis), "matrix")


def _spaced(count: Numbers, low: Numbers, high: Numbers) -> Numbers:
    return np.linspace(low, high, allow_array(count)[0])


def _eye(size: Numbers) -> Numbers:
    return np.eye(allow_array(size, size)[0])


def _kernel(shape: Formula) -> Formula:
    def covariance(points: Numbers, sigma: Numbers, length: Numbers) -> Numbers:
        allow_array(len(points), points.size)
        x = points if points.ndim == 2 else points[:, None]
        return sigma * sigma * shape(sqrt(last_axis(np.add, np.square(x[:, None] - x))) / length)

    return covariance


def _qr(part: int, x: Numbers) -> Numbers:
    allow_array(x.size, 1 + x.shape[1] // 100)
    q, r = np.linalg.qr(np.positive(x))
    signs = np.where(np.diag(r) < 0, -1, 1)
    return (q * signs, r * signs[:, None])[part]


def _inverse(x: Numbers) -> Numbers:
    allow_array(x.size, 1 + len(x) // 100)
    return np.linalg.inv(np.positive(x))


def _inverse_spd(x: Numbers) -> Numbers:
    half = algebra.solve_lower(algebra.cholesky(x), _eye(len(x)))
    return product(half, flipped(half))


# Functions of bare arrays, by the kind that they return. "same" is that of the first argument.
_OF_ARRAYS: dict[str, dict[str, Formula]] = {
    "scalar": {
        "sum": total,
        "prod": lambda x: last_axis(np.multiply, _flat(x)),
        "mean": lambda x: total(x) / x.size,
        "variance": _variance,
        "sd": lambda x: sqrt(_variance(x)),
        "min": partial(_extreme, np.minimum),
        "max": partial(_extreme, np.maximum),
        "log_sum_exp": _log_sum_exp,
        "log_mix": _log_mix,
        "dot_product": lambda x, y: total(x * y),
        "dot_self": lambda x: total(x * x),
        "norm2": lambda x: sqrt(total(x * x)),
        "squared_distance": lambda x, y: total(np.square(x - y)),
        "distance": lambda x, y: sqrt(total(np.square(x - y))),
        "trace": lambda x: total(algebra.diagonal(x)),
        "log_determinant_spd": lambda x: 2 * total(log(algebra.diagonal(algebra.cholesky(x)))),
        "num_elements": lambda x: np.int64(x.size),
        "dims": lambda x: np.array(x.shape, np.int64),
        "zeros_array": partial(_filled, 0.0),
        "zeros_int_array": partial(_filled, 0),
        "ones_array": partial(_filled, 1.0),
        "ones_int_array": partial(_filled, 1),
        "linspaced_array": _spaced,
        "linspaced_int_array": lambda *spacing: _spaced(*spacing).astype(np.int64),
        "sort_indices_asc": lambda x: np.argsort(np.positive(x), kind="stable") + 1,
    },
    "vector": {
        "rep_vector": _filled,
        "zeros_vector": partial(_filled, 0.0),
        "ones_vector": partial(_filled, 1.0),
        "linspaced_vector": _spaced,
        "col": lambda x, j: x[:, j - 1],
        "diagonal": algebra.diagonal,
        "softmax": lambda x: exp(algebra.log_softmax(x)),
        "log_softmax": algebra.log_softmax,
        "rows_dot_product": lambda x, y: last_axis(np.add, x * y) if x.ndim == 2 else x * y,
        "rows_dot_self": lambda x: last_axis(np.add, x * x) if x.ndim == 2 else x * x,
    },
    "row": {
        "rep_row_vector": _filled,
        "zeros_row_vector": partial(_filled, 0.0),
        "ones_row_vector": partial(_filled, 1.0),
        "linspaced_row_vector": _spaced,
        "row": lambda x, i: x[i - 1],
        "columns_dot_product": lambda x, y: last_axis(np.add, flipped(x * y)),
    },
    "matrix": {
        "identity_matrix": _eye,
        "diag_matrix": lambda x: _eye(len(x)) * x,
        "add_diag": lambda x, d: x + _eye(len(x)) * d,
        "diag_pre_multiply": lambda d, x: flipped(flipped(x) * d),
        "diag_post_multiply": lambda x, d: x * d,
        "quad_form_diag": lambda x, d: flipped(flipped(x) * d) * d,
        "crossprod": lambda x: product(flipped(x), x),
        "tcrossprod": lambda x: product(x, flipped(x)),
        "multiply_lower_tri_self_transpose": lambda x: product(x, flipped(x)),
        "block": lambda x, i, j, n, m: x[i - 1 : i - 1 + n, j - 1 : j - 1 + m],
        "cholesky_decompose": algebra.cholesky,
        "inverse": _inverse,
        "inverse_spd": _inverse_spd,
        "qr_thin_Q": partial(_qr, 0),
        "qr_thin_R": partial(_qr, 1),
        "gp_exp_quad_cov": _kernel(lambda r: exp(-0.5 * r * r)),
        "gp_exponential_cov": _kernel(lambda r: exp(-r)),
        "gp_matern32_cov": _kernel(lambda r: (1 + sqrt(3) * r) * exp(-sqrt(3) * r)),
    },
    "same": {
        "rep_array": _filled,
        "append_array": lambda *parts: algebra.joined(parts, 0),
        "cumulative_sum": partial(running, np.add),
        "head": lambda x, n: x[:n],
        "tail": lambda x, n: x[len(x) - n :],
        "segment": lambda x, i, n: x[i - 1 : i - 1 + n],
        "reverse": lambda x: x[::-1],
        "sort_asc": lambda x: np.sort(np.positive(x)),
    },
}

_OF_VALUES: dict[str, Function] = {
    "size": lambda v: Value(np.int64(len(v.x) if v.x.ndim > OWN_AXES[v.kind] else v.x.size)),
    "rows": lambda v: Value(np.int64(v.as_matrix().shape[0])),
    "cols": lambda v: Value(np.int64(v.as_matrix().shape[1])),
    "to_vector": lambda v: Value(real(_by_columns(v)), "vector"),
    "to_row_vector": lambda v: Value(real(_by_columns(v)), "row"),
    "to_array_1d": lambda v: Value(_by_columns(v)),
    "to_matrix": _to_matrix,
    "rep_matrix": _rep_matrix,
    "append_row": partial(_append, 0, "vector"),
    "append_col": partial(_append, 1, "row"),
    "transpose": transposed,
    "quad_form": lambda a, b: multiply(transposed(b), multiply(a, b)),
}


def _arrays(values: tuple[Value, ...]) -> list[Numbers]:
    # Arguments of the wrong types could be broadcast against each other.
    shapes = [np.shape(value.x)[::-1] for value in values]
    if any(1 in shape for shape in shapes):
        allow_array(*map(max, zip_longest(*shapes, fillvalue=1)))
    return [value.x for value in values]


def _of_arrays(formula: Formula, kind: str, *values: Value) -> Value:
    x, kind = formula(*_arrays(values)), values[0].kind if kind == "same" else kind
    return Value(x if kind == "scalar" else real(x), kind)


def _of_reals(formula: Formula, *values: Value) -> Value:
    return elementwise(lambda *arrays: formula(*map(real, arrays)), *values)


def _probability(formula: Formula, form: str, *values: Value) -> Value:
    logs = formula(*_arrays(values))
    logs = total(log1m_exp(logs) if form in ("cdf", "lcdf") else logs)
    return Value(exp(logs) if form == "cdf" else logs)


def built_in(name: str) -> Function:
    if name in _ELEMENTWISE:
        return partial(elementwise if name == "abs" else _of_reals, _ELEMENTWISE[name])
    if name in _OF_VALUES:
        return _OF_VALUES[name]
    for kind, formulas in _OF_ARRAYS.items():
        if name in formulas:
            return partial(_of_arrays, formulas[name], kind)
    if (match := DENSITY.fullmatch(name)) and match[1] in DENSITIES:
        return partial(_probability, DENSITIES[match[1]], "density")
    if (match := _TAIL.fullmatch(name)) and match[1] in LOG_TAILS:
        return partial(_probability, LOG_TAILS[match[1]], match[2])
    raise NotUnderstoodError(f"`{name}` is not supported")
