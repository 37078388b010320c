"""Stan's functions that make, slice, reshape and reduce containers."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import exp, log, log1p, logaddexp, sqrt

from mixwell.predict import _algebra as algebra
from mixwell.predict._algebra import flat, flipped
from mixwell.predict._budget import spend
from mixwell.predict._distributions import Formula
from mixwell.predict._tape import (
    Numbers,
    allow_array,
    data_only,
    last_axis,
    moved,
    required,
    running,
    tape_of,
    total,
)
from mixwell.predict._values import OWN_AXES, Value, elementwise, real, transposed


def paired(formula: Formula) -> Formula:
    """`formula` of two arrays of the same sizes, which NumPy would not insist on."""

    def apply(x: Numbers, y: Numbers) -> Numbers:
        if np.shape(x) != np.shape(y):
            raise ValueError("the sizes do not match")
        return formula(x, y)

    return apply


def _span(x: Numbers, first: Numbers, count: Numbers, axis: int = 0) -> Numbers:
    if count < 0 or first < 1 or first - 1 + count > x.shape[axis]:
        raise IndexError("the slice is out of range")
    return x[(*[slice(None)] * axis, slice(first - 1, first - 1 + count))]


def _block(x: Numbers, i: Numbers, j: Numbers, rows: Numbers, columns: Numbers) -> Numbers:
    _span(_span(x, i, 1), j, 1, axis=1)  # Stan checks the corner even of an empty block
    return _span(_span(x, i, rows), j, columns, axis=1)


def _by_columns(value: Value) -> Numbers:
    return flat(flipped(value.x) if value.kind == "matrix" else value.x)


def _extreme(better: np.ufunc, *arrays: Numbers) -> Numbers:
    x = algebra.joined([*map(flat, arrays)])
    if not tape_of(x):
        return better.reduce(x)
    while (half := len(x) // 2) > 0:
        x = algebra.joined([better(x[:half], x[half : 2 * half]), x[2 * half :]])
    return x[0]


def _mean(x: Numbers) -> Numbers:
    return total(x) * (1 / x.size)


def _variance(x: Numbers) -> Numbers:
    return total(np.square(x - _mean(x))) / max(x.size - 1, 1)


def _log_sum_exp(x: Numbers, other: Numbers = None) -> Numbers:
    if other is None:
        return last_axis(logaddexp, flat(real(x)))
    spend(30 * max(np.size(x), np.size(other)))
    return logaddexp(x, other)


def _log_mix(weight: Numbers, first: Numbers, second: Numbers = None) -> Numbers:
    if second is not None:
        return logaddexp(log(weight) + first, log1p(-weight) + second)
    if len(weight) != first.shape[-1]:
        raise ValueError("the sizes do not match")
    return total(last_axis(logaddexp, log(weight) + required(weight <= 1) + first))


def _filled(x: Numbers, *sizes: Numbers) -> Numbers:
    shape = allow_array(*sizes, *np.shape(x))
    return moved(lambda array: np.broadcast_to(array, shape), x)


def _rep_matrix(value: Value, *sizes: Value) -> Value:
    repeated = _filled(real(value.x), *(size.x for size in sizes))
    return Value(flipped(repeated) if value.kind == "vector" else repeated, "matrix")


def _to_matrix(value: Value, *layout: Value) -> Value:
    value = value._replace(x=real(value.x))
    if not layout:
        return Value(value.x if value.x.ndim == 2 else value.as_matrix(), "matrix")
    shape = allow_array(layout[0].x, layout[1].x)
    if len(layout) == 3 and not layout[2].x:  # by rows
        return Value(moved(lambda x: x.reshape(shape), _by_columns(value)), "matrix")
    return Value(moved(lambda x: x.reshape(shape[::-1]).T, _by_columns(value)), "matrix")


def _append(axis: int, along: str, *parts: Value) -> Value:
    if all(part.kind in ("scalar", along) for part in parts):
        return Value(algebra.joined([flat(part.x) for part in parts]), along)
    return Value(algebra.joined([part.as_matrix() for part in parts], axis), "matrix")


def _spaced(count: Numbers, low: Numbers, high: Numbers) -> Numbers:
    if not data_only(low) <= data_only(high):
        raise ValueError("the ends are out of order")
    return np.linspace(high if count == 1 else low, high, allow_array(count)[0])


def _spaced_integers(count: Numbers, low: Numbers, high: Numbers) -> Numbers:
    """As Eigen spaces them: in equal steps that may stop short of `high`, or each repeated."""
    places = np.arange(len(_spaced(count, low, high)))
    if count == 1:
        return high + places
    if high - low + 1 >= count:
        return low + places * ((high - low) // (count - 1))
    return low + places // ((count + high - low) // (high - low + 1))


def _order(sign: int, x: Numbers) -> Numbers:
    spend(120 * x.size)
    return np.argsort(sign * data_only(x), kind="stable")


def _dims(value: Value) -> Value:
    shape = value.x.shape
    if value.kind in ("vector", "row"):
        shape = (*shape[:-1], *((shape[-1], 1) if value.kind == "vector" else (1, shape[-1])))
    # Stan learns the inner sizes from the first element.
    if 0 in (outer := shape[: value.x.ndim - OWN_AXES[value.kind]]):
        shape = shape[: outer.index(0) + 1]
    return Value(np.array(shape, np.int64))


def _one_hot(size: Numbers, place: Numbers) -> Numbers:
    x = np.zeros(allow_array(size))
    _span(x, place, 1)[:] = 1
    return x


# Functions of bare arrays, by the kind that they return. "same" is that of the first argument.
_SCALARS: dict[str, Formula] = {
    "sum": total,
    "prod": lambda x: last_axis(np.multiply, flat(x)),
    "mean": _mean,
    "variance": _variance,
    "sd": lambda x: sqrt(_variance(x)),
    "min": partial(_extreme, np.minimum),
    "max": partial(_extreme, np.maximum),
    "log_mix": _log_mix,
    "dot_product": paired(lambda x, y: total(x * y)),
    "dot_self": lambda x: total(x * x),
    "norm1": lambda x: total(abs(x)),
    "norm2": lambda x: sqrt(total(x * x)),
    "squared_distance": paired(lambda x, y: total(np.square(x - y))),
    "distance": paired(lambda x, y: sqrt(total(np.square(x - y)))),
    "num_elements": lambda x: np.int64(x.size),
    "zeros_array": partial(_filled, 0.0),
    "zeros_int_array": partial(_filled, 0),
    "ones_array": partial(_filled, 1.0),
    "ones_int_array": partial(_filled, 1),
    "linspaced_array": _spaced,
    "linspaced_int_array": _spaced_integers,
    "sort_indices_asc": lambda x: _order(1, x) + 1,
    "sort_indices_desc": lambda x: _order(-1, x) + 1,
    "to_array_2d": lambda x: x,
}
_VECTORS: dict[str, Formula] = {
    "rep_vector": _filled,
    "zeros_vector": partial(_filled, 0.0),
    "ones_vector": partial(_filled, 1.0),
    "linspaced_vector": _spaced,
    "one_hot_vector": _one_hot,
    "uniform_simplex": lambda size: _filled(1 / int(size), size),
    "col": lambda x, j: _span(x, j, 1, axis=1)[:, 0],
    "sub_col": lambda x, i, j, rows: _block(x, i, j, rows, 1)[:, 0],
    "softmax": lambda x: exp(algebra.log_softmax(x)),
    "log_softmax": algebra.log_softmax,
}
_ROWS: dict[str, Formula] = {
    "rep_row_vector": _filled,
    "zeros_row_vector": partial(_filled, 0.0),
    "ones_row_vector": partial(_filled, 1.0),
    "linspaced_row_vector": _spaced,
    "row": lambda x, i: _span(x, i, 1)[0],
    "sub_row": lambda x, i, j, columns: _block(x, i, j, 1, columns)[0],
}
_MATRICES: dict[str, Formula] = {"block": _block}
_OF_THE_SAME_KIND: dict[str, Formula] = {
    "rep_array": _filled,
    "append_array": lambda *parts: algebra.joined(parts, 0),
    "cumulative_sum": partial(running, np.add),
    "head": lambda x, n: _span(x, 1, n),
    "tail": lambda x, n: _span(x, len(x) - n + 1, n),
    "segment": _span,
    "reverse": lambda x: x[::-1],
    "sort_asc": lambda x: x[_order(1, x)],
    "sort_desc": lambda x: x[_order(-1, x)],
}
OF_ARRAYS = {
    "scalar": _SCALARS,
    "vector": _VECTORS,
    "row": _ROWS,
    "matrix": _MATRICES,
    "same": _OF_THE_SAME_KIND,
}

OF_VALUES: dict[str, Callable[..., Value]] = {
    "abs": partial(elementwise, abs),
    "log_sum_exp": lambda *values: (
        elementwise(_log_sum_exp, *values) if values[1:] else Value(_log_sum_exp(values[0].x))
    ),
    "dims": _dims,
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
}
