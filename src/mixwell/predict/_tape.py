"""Arrays whose arithmetic is recorded on a tape, which `_core` can then run and differentiate.

Every function here also takes plain arrays, so a formula is written once for data and parameters.
"""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

from mixwell import _core
from mixwell.predict._budget import spend

MAX_STEPS = 10_000_000
MAX_ARRAY = 10_000_000
# What the budget is charged: to record an array of steps, for each of them, and to plan each.
_RECORDING, _STEP, _PLANNING = 9000, 25, 120

Numbers = Any  # a number, a NumPy array or a `Traced`
Op = IntEnum(
    "Op",  # as in _core/predict/tape.hpp
    "CONSTANT AFFINE ADD MULTIPLY POWER LOG_ADD_EXP LOG_BETA LESS LESS_EQUAL GATE REQUIRE INVERSE "
    "EXP EXPM1 LOG LOG1P LOG1M_EXP SQRT SIN COS TANH ATAN LOG_GAMMA LOG_NORMAL_CDF",
    start=0,
)


class NotUnderstoodError(Exception):
    """The program may be valid, but its density cannot be evaluated here."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause, line)
        self.cause, self.line = cause, line


def allow_array(*sizes: int) -> tuple[int, ...]:
    """Return `sizes` as a shape, if an array may be that large."""
    shape = tuple(map(int, sizes))
    if min(shape, default=0) < 0:
        raise ValueError("a size is negative")
    if math.prod(max(size, 1) for size in shape) > MAX_ARRAY:
        raise NotUnderstoodError(f"an array is over the limit of {MAX_ARRAY:,} numbers")
    return shape


class Tape:
    """Steps of one operation each. The first `inputs` are the unconstrained parameters."""

    def __init__(self, inputs: int) -> None:
        self.links, self.numbers = np.zeros((inputs, 3), np.int32), np.zeros((inputs, 2))
        self.inputs = self.length = inputs

    def record(self, op: Op, a: Any = 0, b: Any = 0, c: Any = 1.0, d: Any = 0.0) -> "Traced":
        both = np.broadcast(a, b, c, d)
        spend(_RECORDING + _STEP * both.size)
        start, self.length = self.length, self.length + both.size
        if self.length > len(self.links):
            self._grow()
        if not both.shape:
            self.links[start], self.numbers[start] = (op, a, b), (c, d)
            return Traced(self, start)
        links = self.links[start : self.length].reshape(*both.shape, 3)
        numbers = self.numbers[start : self.length].reshape(*both.shape, 2)
        links[..., 0], links[..., 1], links[..., 2] = op, a, b
        numbers[..., 0], numbers[..., 1] = c, d
        return Traced(self, np.arange(start, self.length).reshape(both.shape))

    def _grow(self) -> None:
        if self.length > MAX_STEPS:
            raise NotUnderstoodError(f"the density is over the limit of {MAX_STEPS:,} steps")
        more = (0, min(2 * self.length + 1000, MAX_STEPS) - len(self.links)), (0, 0)
        self.links, self.numbers = np.pad(self.links, more), np.pad(self.numbers, more)

    def steps_of(self, x: Numbers) -> Any:
        if isinstance(x, Traced):
            return x.steps
        return self.record(Op.CONSTANT, c=x).steps

    def formula(self, output: int) -> _core.Formula:
        links, numbers = self.links[: self.length], self.numbers[: self.length]
        formula = _core.Formula(links, numbers, self.inputs, output)
        spend(2 * output + _PLANNING * formula.steps_used)
        return formula


class Traced(NDArrayOperatorsMixin):
    """An array that depends on the parameters. It holds the step that gives each element."""

    def __init__(self, tape: Tape, steps: Any, *, is_integer: bool = False) -> None:
        self.tape, self.steps, self.is_integer = tape, np.asarray(steps), is_integer
        self.shape, self.ndim, self.size = self.steps.shape, self.steps.ndim, self.steps.size

    def __getitem__(self, key: Any) -> "Traced":
        return Traced(self.tape, self.steps[key], is_integer=self.is_integer)

    def __len__(self) -> int:
        return len(self.steps)

    def __bool__(self) -> bool:
        raise NotUnderstoodError("the course of the program depends on a parameter")

    def __int__(self) -> int:
        raise NotUnderstoodError("an integer depends on a parameter")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc not in _UFUNCS:
            raise NotUnderstoodError(f"`{ufunc.__name__}` of a parameter is not supported")
        return _UFUNCS[ufunc](*inputs)


def tape_of(*arrays: Numbers) -> Tape | None:
    return next((x.tape for x in arrays if isinstance(x, Traced)), None)


def moved(rearrange: Callable[..., Any], *arrays: Numbers) -> Numbers:
    """Apply a NumPy function that only moves elements about."""
    tape = tape_of(*arrays)
    return Traced(tape, rearrange(*map(tape.steps_of, arrays))) if tape else rearrange(*arrays)


def data_only(x: Numbers) -> Numbers:
    """Refuse an array that depends on the parameters."""
    if isinstance(x, Traced):
        raise NotUnderstoodError("a function here is supported for data, and not of a parameter")
    return x


def _recorded(op: Op, plain: Callable[..., Any]) -> Callable[..., Numbers]:
    def apply(*arrays: Numbers) -> Numbers:
        tape = tape_of(*arrays)
        return tape.record(op, *map(tape.steps_of, arrays)) if tape else plain(*arrays)

    return apply


lgamma = _recorded(Op.LOG_GAMMA, special.gammaln)
lbeta = _recorded(
    Op.LOG_BETA, lambda a, b: np.where(np.minimum(a, b) < 0, np.nan, special.betaln(a, b))
)
log1m_exp = _recorded(
    Op.LOG1M_EXP, lambda x: np.where(x < -math.log(2), np.log1p(-np.exp(x)), np.log(-np.expm1(x)))
)
# 0, or NaN where the condition is false. That stands for Stan's rejecting the whole point.
required = _recorded(Op.REQUIRE, lambda condition: np.where(condition, 0.0, np.nan))
log_normal_cdf = _recorded(Op.LOG_NORMAL_CDF, special.log_ndtr)
_gate = _recorded(Op.GATE, lambda condition, x: np.where(condition, x, 0))


def where(condition: Numbers, yes: Numbers, no: Numbers) -> Numbers:
    if isinstance(condition, Traced):
        return _gate(condition, yes) + _gate(1 - condition, no)
    return moved(lambda a, b: np.where(condition, a, b), yes, no)


def running(ufunc: np.ufunc, x: Numbers) -> Numbers:
    """Running sums, products or log-sum-exps along the last axis."""
    if not isinstance(x, Traced):
        spend(_reading(ufunc, x))
        return ufunc.accumulate(x, axis=-1)
    rest = x.steps[..., 1:]
    ahead = x.tape.length + np.arange(rest.size).reshape(rest.shape)
    steps = np.concatenate([x.steps[..., :1], ahead], axis=-1)
    x.tape.record(_RUNNING[ufunc], steps[..., :-1], rest)
    return Traced(x.tape, steps)


def last_axis(ufunc: np.ufunc, x: Numbers) -> Numbers:
    """Reduce the last axis with a ufunc that `running` takes."""
    if isinstance(x, Traced) and x.shape[-1]:
        return running(ufunc, x)[..., -1]
    spend(_reading(ufunc, x))
    return ufunc.reduce(np.zeros(x.shape) if isinstance(x, Traced) else x, axis=-1)


def _reading(ufunc: np.ufunc, x: Numbers) -> int:
    return 3000 + int(x.size) * (30 if ufunc is np.logaddexp else 2)


def total(x: Numbers) -> Numbers:
    if not np.ndim(x):
        return x
    return last_axis(np.add, moved(np.ravel, x))


def _add(x: Numbers, y: Numbers, sign: int = 1) -> Numbers:
    if not isinstance(y, Traced):
        return x.tape.record(Op.AFFINE, x.steps, d=sign * y)
    if not isinstance(x, Traced):
        return y.tape.record(Op.AFFINE, y.steps, c=sign, d=x)
    return x.tape.record(Op.ADD, x.steps, y.steps, c=sign)


def _multiply(x: Numbers, y: Numbers) -> Numbers:
    if not isinstance(x, Traced):
        x, y = y, x
    if isinstance(y, Traced):
        return x.tape.record(Op.MULTIPLY, x.steps, y.steps)
    return x.tape.record(Op.AFFINE, x.steps, c=y)


def _divide(x: Numbers, y: Numbers) -> Numbers:
    if isinstance(y, Traced):
        return _multiply(x, y.tape.record(Op.INVERSE, y.steps))
    return x * np.divide(1.0, y)


def _power(x: Numbers, y: Numbers) -> Numbers:
    if not isinstance(y, Traced) and np.ndim(y) == 0 and y == 2:
        return x * x
    return _recorded(Op.POWER, np.power)(x, y)


_RUNNING: dict[np.ufunc, Op] = {
    np.add: Op.ADD,
    np.multiply: Op.MULTIPLY,
    np.logaddexp: Op.LOG_ADD_EXP,
}
_UFUNCS: dict[np.ufunc, Callable[..., Numbers]] = {
    np.add: _add,
    np.subtract: lambda x, y: _add(x, y, -1),
    np.multiply: _multiply,
    np.divide: _divide,
    np.power: _power,
    np.negative: lambda x: -1 * x,
    np.square: lambda x: x * x,
    np.absolute: lambda x: x * ((x > 0) - (x < 0)),
    np.maximum: lambda x, y: where(x < y, y, x),
    np.minimum: lambda x, y: where(y < x, y, x),
    np.fmax: lambda x, y: where((x > y) + np.isnan(y), x, y),
    np.fmin: lambda x, y: where((x < y) + np.isnan(y), x, y),
    np.greater: lambda x, y: np.less(y, x),
    np.greater_equal: lambda x, y: np.less_equal(y, x),
    np.equal: lambda x, y: np.less_equal(x, y) * np.less_equal(y, x),
    np.not_equal: lambda x, y: 1 - (x == y),
    np.isnan: lambda x: 1 - np.less_equal(x, x),
}
_UFUNCS |= {
    ufunc: _recorded(op, ufunc)
    for ufunc, op in [
        (np.less, Op.LESS),
        (np.less_equal, Op.LESS_EQUAL),
        (np.logaddexp, Op.LOG_ADD_EXP),
        (np.exp, Op.EXP),
        (np.expm1, Op.EXPM1),
        (np.log, Op.LOG),
        (np.log1p, Op.LOG1P),
        (np.sqrt, Op.SQRT),
        (np.sin, Op.SIN),
        (np.cos, Op.COS),
        (np.tanh, Op.TANH),
        (np.arctan, Op.ATAN),
    ]
}
