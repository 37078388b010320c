"""All of Stan's built-in functions that are understood, from values to a value."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

import numpy as np

from mixwell.predict import _containers, _matrices
from mixwell.predict._budget import spend
from mixwell.predict._distributions import UNIVARIATE, Formula
from mixwell.predict._elementwise import ELEMENTWISE
from mixwell.predict._multivariate import MULTIVARIATE
from mixwell.predict._tails import LOG_TAILS
from mixwell.predict._tape import NotUnderstoodError, Numbers, allow_array, total
from mixwell.predict._values import Value, elementwise, real

Function = Callable[..., Value]
DENSITY = re.compile(r"(\w+)_lu?p[dm]f")
_CALL = 8000  # what the budget is charged
_GIVES_INTEGERS = re.compile(
    r"size|rows|cols|dims|num_elements|is_nan|is_inf|to_int|int_step|choose|\w+_int_array"
    r"|sort_indices_\w+"
)
_KEEPS_INTEGERS = re.compile(
    r"abs|sum|prod|min|max|cumulative_sum|head|tail|segment|reverse|sort_(asc|desc)"
    r"|(rep|append)_array|to_array_[12]d"
)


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
    spend(25 * max((np.size(value.x) for value in values), default=0))
    return elementwise(lambda *arrays: formula(*map(real, arrays)), *values)


def _summed(formula: Formula, *values: Value) -> Value:
    return Value(total(formula(*_arrays(values))))


def _cdf(below: Formula, *values: Value) -> Value:
    return Value(np.exp(_summed(below, *values).x))


BUILT_IN: dict[str, Function] = {
    **{name: partial(_of_reals, formula) for name, formula in ELEMENTWISE.items()},
    **{
        name: partial(_of_arrays, formula, kind)
        for kind, table in [*_containers.OF_ARRAYS.items(), *_matrices.OF_ARRAYS.items()]
        for name, formula in table.items()
    },
    **_containers.OF_VALUES,
    **_matrices.OF_VALUES,
    **{name: partial(_summed, formula) for name, formula in (UNIVARIATE | MULTIVARIATE).items()},
    **{f"{name}_lcdf": partial(_summed, tails.below) for name, tails in LOG_TAILS.items()},
    **{f"{name}_lccdf": partial(_summed, tails.above) for name, tails in LOG_TAILS.items()},
    **{f"{name}_cdf": partial(_cdf, tails.below) for name, tails in LOG_TAILS.items()},
}


def built_in(name: str) -> Function:
    spend(_CALL)
    density = DENSITY.fullmatch(name)
    for spelling in [f"{density[1]}_lpdf", f"{density[1]}_lpmf"] if density else [name]:
        if spelling in BUILT_IN:
            return BUILT_IN[spelling]
    raise NotUnderstoodError(f"`{name.replace('_lup', '_lp')}` is not supported")


def gives_integers(name: str, of_integers: Sequence[bool]) -> bool:
    """Whether the result holds integers, given which arguments do."""
    built_in(name)
    if _KEEPS_INTEGERS.fullmatch(name):
        return all(of_integers)
    return bool(_GIVES_INTEGERS.fullmatch(name))
