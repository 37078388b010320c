"""Telling type checkers that a result takes the form of the input."""

import os
from collections.abc import Callable, Sequence
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    ParamSpec,
    Protocol,
    TypeAlias,
    TypeVar,
    cast,
    overload,
)

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws

Options = ParamSpec("Options")
OfArray = TypeVar("OfArray")
Result = TypeVar("Result", covariant=True)
Other = TypeVar("Other", covariant=True)

Figures: TypeAlias = np.float64 | FloatArray
"""One figure for each variable of an array: a float if it is (chain, draw)."""

Array: TypeAlias = NDArray[Any]
"""Numbers, counts or flags for each variable. Those of a (chain, draw) array are NumPy scalars."""

PerVariable: TypeAlias = Any
"""`Figures`, a dict of them or labelled data. Decorators below tell users' type checkers which."""

if TYPE_CHECKING:
    # Type checkers always know this module. The standard TypeVar takes a default from Python 3.13.
    import typing_extensions

    Form = typing_extensions.TypeVar("Form", covariant=True, default=Array)
else:
    Form = TypeVar("Form", covariant=True)
    """The type of a result's fields that hold a figure for each variable: an array by default."""

_Path: TypeAlias = str | os.PathLike[str]
_Numbers: TypeAlias = NDArray[Any] | Sequence[float] | Sequence[Sequence[float] | NDArray[Any]]


class PerVariableFunction(Protocol[Options, OfArray]):
    """A function of draws whose result has their form."""

    __name__: str

    @overload
    def __call__(self, x: _Numbers, *args: Options.args, **kwargs: Options.kwargs) -> OfArray: ...
    @overload
    def __call__(
        self, x: dict[str, Any], *args: Options.args, **kwargs: Options.kwargs
    ) -> dict[str, OfArray]: ...
    @overload
    def __call__(
        self, x: _Path | Sequence[_Path], *args: Options.args, **kwargs: Options.kwargs
    ) -> FloatArray: ...
    @overload
    def __call__(self, x: Draws, *args: Options.args, **kwargs: Options.kwargs) -> FloatArray: ...
    # Other libraries' objects, whose types need not be installed.
    @overload
    def __call__(self, x: object, *args: Options.args, **kwargs: Options.kwargs) -> Any: ...


def per_variable(
    function: Callable[Concatenate[Any, Options], object],
) -> PerVariableFunction[Options, Figures]:
    """Give the overloads to a function of `x` that returns `draws.arrange(...)`.

    The function itself is returned, so its signature, help and speed stay as they are.
    """
    return cast("PerVariableFunction[Options, Figures]", function)


def per_chain(
    function: Callable[Concatenate[Any, Options], object],
) -> PerVariableFunction[Options, FloatArray]:
    """Do the same for a function that keeps an axis of chains, and so never gives a float."""
    return cast("PerVariableFunction[Options, FloatArray]", function)


class ResultFunction(Protocol[Options, Result, Other]):
    """A function of draws whose result has fields in their form."""

    __name__: str

    @overload
    def __call__(
        self,
        x: _Numbers | _Path | Sequence[_Path] | Draws,
        *args: Options.args,
        **kwargs: Options.kwargs,
    ) -> Result: ...
    # Named arrays give dicts or labelled data, or else arrays once variables are chosen.
    @overload
    def __call__(self, x: object, *args: Options.args, **kwargs: Options.kwargs) -> Other: ...


def of_arrays(
    result: type[OfArray],
) -> Callable[
    [Callable[Concatenate[Any, Options], Other]], ResultFunction[Options, OfArray, Other]
]:
    """Say that a function gives a `result` whose fields are arrays, unless `x` has another form."""
    return lambda function: cast("Any", function)
