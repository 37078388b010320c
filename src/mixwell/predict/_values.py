"""Stan's values, with their operators and indexing."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mixwell.predict._algebra import flipped, product, solve
from mixwell.predict._budget import spend
from mixwell.predict._tape import Numbers, Traced, allow_array, moved, tape_of

OWN_AXES = {"scalar": 0, "vector": 1, "row": 1, "matrix": 2}
Index = int | slice | np.ndarray


class Value(NamedTuple):
    """An array of `kind`s, whose own axes come last. A "tuple" holds a list of values."""

    x: Numbers
    kind: str = "scalar"

    @property
    def is_integer(self) -> bool:
        if isinstance(self.x, Traced):
            return self.x.is_integer
        return np.asarray(self.x).dtype.kind == "i"

    def typed(self, *, is_integer: bool) -> "Value":
        """Say whether a traced value holds integers, which its steps do not show."""
        if isinstance(self.x, Traced) and self.x.is_integer != is_integer:
            return Value(Traced(self.x.tape, self.x.steps, is_integer=is_integer), self.kind)
        return self

    def as_matrix(self) -> Numbers:
        if self.kind == "matrix":
            return self.x
        return self.x[:, None] if self.kind == "vector" else self.x[None, :]


def real(x: Numbers) -> Numbers:
    return Traced(x.tape, x.steps) if isinstance(x, Traced) else 1.0 * x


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
    return of_matrices(product, a, b)


def of_matrices(formula: Callable[..., Numbers], a: Value, b: Value) -> Value:
    """Apply a formula of two matrices, whose result has the type of their product."""
    whole = Value(formula(a.as_matrix(), b.as_matrix()), "matrix")
    return pick(whole, [0 if a.kind == "row" else slice(None), *[0][: b.kind == "vector"]])


def from_the_right(division: Callable[..., Numbers], b: Value, a: Value) -> Value:
    """`b` times the inverse of `a`, given a division from the left."""
    return of_matrices(lambda x, y: flipped(division(flipped(y), flipped(x))), b, a)


def _divide(a: Value, b: Value) -> Value:
    if b.kind == "matrix" and a.kind != "scalar":
        return from_the_right(solve, a, b)
    if a.is_integer and b.is_integer:
        return Value(np.int64(int(a.x) / int(b.x)))
    return elementwise(np.divide, a, b)


def _modulus(a: Value, b: Value) -> Value:
    return Value(a.x - b.x * _divide(a, b).x)


def _power(a: Numbers, b: Numbers) -> Numbers:
    spend(20 * max(np.size(a), np.size(b)))
    return real(a) ** b


_ELEMENTWISE: dict[str, Callable[..., Numbers]] = {
    "+": operator.add,
    "-": operator.sub,
    "^": _power,
    ".*": operator.mul,
}
_TESTS: dict[str, Callable[..., Numbers]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: (a != 0) * (b != 0),
    "||": lambda a, b: 1 - (a == 0) * (b == 0),
}
OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "*": multiply,
    "/": _divide,
    "%/%": _divide,
    "%": _modulus,
    "./": lambda a, b: elementwise(np.divide, a, b) if b.kind != "scalar" else _divide(a, b),
    "\\": partial(of_matrices, solve),
    **{symbol: partial(elementwise, rule) for symbol, rule in (_ELEMENTWISE | _TESTS).items()},
}


def operate(symbol: str, a: Value, b: Value) -> Value:
    keeps_integers = symbol != "^" and a.is_integer and b.is_integer
    return OPERATORS[symbol](a, b).typed(is_integer=symbol in _TESTS or keeps_integers)


def _key(shape: tuple[int, ...], indices: Sequence[Index]) -> tuple[Any, ...]:
    """NumPy's key for Stan's indices, which cross lists where NumPy would pair them."""
    if not any(isinstance(index, np.ndarray) for index in indices):
        return tuple(indices)
    places = [
        np.arange(*index.indices(size)) if isinstance(index, slice) else np.asarray(index)
        for size, index in zip(shape, indices, strict=False)
    ]
    spend(15_000 + 5 * math.prod(allow_array(*map(np.size, places), *shape[len(places) :])))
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
        if array[key].shape != np.shape(new):
            raise ValueError("the sizes do not match")
        array[key] = new
        return array

    return Value(moved(assign, whole.x, part.x), whole.kind).typed(is_integer=whole.is_integer)


def converted(value: Value, like: Value) -> Value:
    """A copy of `value` with the type of `like`, as an assignment makes it."""
    if like.kind == "tuple":
        return Value([converted(*pair) for pair in zip(value.x, like.x, strict=True)], "tuple")
    if np.shape(value.x) != np.shape(like.x):
        raise ValueError("the sizes do not match")
    if tape_of(value.x):
        return Value(moved(np.copy, value.x), like.kind).typed(is_integer=like.is_integer)
    return Value(np.array(value.x, np.int64 if like.is_integer else float), like.kind)
