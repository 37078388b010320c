"""Telling type checkers that a result takes the form of the input."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws

Options = ParamSpec("Options")
OfArray = TypeVar("OfArray")

Figures: TypeAlias = np.float64 | FloatArray
"""One figure for each variable of an array: a float if it is (chain, draw)."""

PerVariable: TypeAlias = Any
"""`Figures`, a dict of them or labelled data, as the input decides. For the fields of results."""

_Path: TypeAlias = str | os.PathLike[str]
_Array: TypeAlias = NDArray[Any] | Sequence[float] | Sequence[Sequence[float] | NDArray[Any]]


class PerVariableFunction(Protocol[Options, OfArray]):
    """A function of draws whose result has their form."""

    __name__: str

    @overload
    def __call__(self, x: _Array, *args: Options.args, **kwargs: Options.kwargs) -> OfArray: ...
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
