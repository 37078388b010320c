"""Stan's values, with their operators and indexing."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mixwell.predict._algebra import flipped, product
from mixwell.predict._tape import NotUnderstoodError, Numbers, allow_array, moved, tape_of

OWN_AXES = {"scalar": 0, "vector": 1, "row": 1, "matrix": 2}
Index = int | slice | np.ndarray


class Value(NamedTuple):
    """An array of `kind`s, whose own axes come last. A "tuple" holds a list of values."""

    x: Numbers
    kind: str = "scalar"

    @property
    def is_integer(self) -> bool:
        return not tape_of(self.x) and np.asarray(self.x).dtype.kind == "i"

    def as_matrix(self) -> Numbers:
        if self.kind == "matrix":
            return self.x
        return self.x[:, None] if self.kind == "vector" else self.x[None, :]


def real(x: Numbers) -> Numbers:
    return x if tape_of(x) else 1.0 * x


def elementwise(formula: Callable[..., Numbers], *values: Value) -> Value:
    kind = max((value.kind for value in values), key=OWN_AXES.__getitem__, default="scalar")
    if len({np.shape(value.x) for value in values} - {()}) > 1:
        raise ValueError("the sizes do not match")
    result = formula(*(value.x for value in values))
    if not tape_of(result):
        result = np.asarray(result)
        result = result.astype(np.int64) if result.dtype.kind == "b" else result
    return Value(result, kind)


def transposed(value: Value) -> Value:
    if value.kind == "matrix":
        return Value(flipped(value.x), "matrix")
    return Value(value.x, {"vector": "row", "row": "vector"}[value.kind])


def multiply(a: Value, b: Value) -> Value:
    if "scalar" in (a.kind, b.kind):
        return elementwise(operator.mul, a, b)
    whole = Value(product(a.as_matrix(), b.as_matrix()), "matrix")
    return pick(whole, [0 if a.kind == "row" else slice(None), *[0][: b.kind == "vector"]])


def _divide(a: Value, b: Value) -> Value:
    if b.kind == "matrix":
        raise NotUnderstoodError("division by a matrix is not supported")
    if a.is_integer and b.is_integer:
        return Value(np.int64(int(a.x) / int(b.x)))
    return elementwise(np.divide, a, b)


_ELEMENTWISE: dict[str, Callable[..., Numbers]] = {
    "+": operator.add,
    "-": operator.sub,
    ".*": operator.mul,
    "./": np.divide,
    "%": np.fmod,
    "^": lambda a, b: real(a) ** b,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda a, b: (a != 0) * (b != 0),
    "or": lambda a, b: 1 - (a == 0) * (b == 0),
}


def operate(symbol: str, a: Value, b: Value) -> Value:
    if symbol == "*":
        return multiply(a, b)
    if symbol in ("/", "%/%"):
        return _divide(a, b)
    if symbol not in _ELEMENTWISE:
        raise NotUnderstoodError(f"the operator `{symbol}` is not supported")
    return elementwise(_ELEMENTWISE[symbol], a, b)


def _key(shape: tuple[int, ...], indices: Sequence[Index]) -> tuple[Any, ...]:
    """NumPy's key for Stan's indices, which cross lists where NumPy would pair them."""
    if not any(isinstance(index, np.ndarray) for index in indices):
        return tuple(indices)
    places = [np.arange(size)[index] for size, index in zip(shape, indices, strict=False)]
    allow_array(*map(np.size, places), *shape[len(places) :])
    crossed = iter(np.ix_(*(place for place in places if place.ndim)))
    return tuple(next(crossed) if place.ndim else place for place in places)


def pick(value: Value, indices: Sequence[Index]) -> Value:
    own = indices[value.x.ndim - OWN_AXES[value.kind] :]
    single = [*(isinstance(index, int) for index in own), False, False]
    kind = "scalar" if single[0] else value.kind
    if value.kind == "matrix":
        kind = (("matrix", "vector"), ("row", "scalar"))[single[0]][single[1]]
    return Value(value.x[_key(value.x.shape, indices)], kind)


def put(whole: Value, indices: Sequence[Index], part: Value) -> Value:
    """Change `whole` in place, so that a loop takes linear time, unless it turns traced."""
    key = _key(whole.x.shape, indices)

    def assign(array: np.ndarray, new: np.ndarray) -> np.ndarray:
        array[key] = new
        return array

    return Value(moved(assign, whole.x, part.x), whole.kind)


def converted(value: Value, like: Value) -> Value:
    """A copy of `value` with the type of `like`, as an assignment makes it."""
    if like.kind == "tuple":
        return Value([converted(*pair) for pair in zip(value.x, like.x, strict=True)], "tuple")
    if np.shape(value.x) != np.shape(like.x):
        raise ValueError("the sizes do not match")
    if tape_of(value.x):
        return Value(moved(np.copy, value.x), like.kind)
    return Value(np.array(value.x, np.int64 if like.is_integer else float), like.kind)
