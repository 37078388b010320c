"""Turning whatever a user passes as `x` into `Draws`."""

import math
import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell.arrays import chains_first
from mixwell.draws import Draws
from mixwell.errors import InputError
from mixwell.names import element_names, repeated
from mixwell.store import ArrayStore, JoinedStore
from mixwell.text import some_of

DrawsLike: TypeAlias = Any
"""An array, a dict of arrays, `Draws`, a path or list of paths, or another library's fit."""

_NamedShapes: TypeAlias = list[tuple[str, tuple[int, ...]]]
_MAX_NESTING = 32


def as_draws(x: DrawsLike, chain_axis: int = 0, draw_axis: int = 1) -> Draws:
    """Return `x` as `Draws`. The axes apply to arrays; anything else names its own."""
    if isinstance(x, Draws):
        return x
    if _is_paths(x):
        from mixwell.io import read

        return read(x)
    if not isinstance(x, np.ndarray | dict | list | tuple):
        from mixwell.io.objects import from_object

        if (draws := from_object(x, chain_axis, draw_axis)) is not None:
            return draws
    if isinstance(x, Mapping):
        return _from_mapping(x, chain_axis, draw_axis)
    array = chains_first(x, "x", chain_axis, draw_axis)
    return Draws(array, arrange=partial(_in_shape, array.shape[2:]))


def _is_paths(x: object) -> bool:
    items = x if isinstance(x, list | tuple) and x else [x]
    return all(isinstance(item, str | os.PathLike) for item in items)


def _in_shape(shape: tuple[int, ...], flat: NDArray[Any]) -> Any:
    result = flat.reshape(flat.shape[:-1] + shape)
    return result[()] if result.ndim == 0 else result


def leaves(tree: Mapping[Any, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Yield the arrays of a nested dict, each under its keys joined by slashes."""
    if len(path) >= _MAX_NESTING:
        raise InputError(f"x nests dicts more than {_MAX_NESTING} deep, under {path[0]!r}")
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from leaves(value, (*path, str(key)))
        else:
            yield "/".join((*path, str(key))), value


def _from_mapping(tree: Mapping[Any, Any], chain_axis: int, draw_axis: int) -> Draws:
    arrays = [
        (name, chains_first(values, f"x[{name!r}]", chain_axis, draw_axis))
        for name, values in leaves(tree)
    ]
    if not arrays:
        raise InputError("x is an empty dict; give at least one array of draws")
    first_name, first = arrays[0]
    for name, array in arrays:
        if array.shape[:2] != first.shape[:2]:
            raise InputError(
                f"x[{name!r}] has (chains, draws) = {array.shape[:2]}, but x[{first_name!r}] has "
                f"{first.shape[:2]}; give every variable the same chains and draws"
            )
    shapes = [(name, array.shape[2:]) for name, array in arrays]
    store = JoinedStore([ArrayStore(array) for _, array in arrays])
    return Draws(store, partial(_names_of, shapes), arrange=partial(_in_shapes, shapes))


def _names_of(shapes: _NamedShapes) -> list[str]:
    names = [
        element for name, shape in shapes for element in element_names(name, [*map(range, shape)])
    ]
    if clashes := repeated(names):
        raise InputError(f"x names {some_of(clashes)} twice; rename one of each")
    return names


def _in_shapes(shapes: _NamedShapes, flat: NDArray[Any]) -> dict[str, Any]:
    cuts = np.cumsum([math.prod(shape) for _, shape in shapes[:-1]], dtype=int)
    pieces = zip(shapes, np.split(flat, cuts, axis=-1), strict=True)
    return {name: _in_shape(shape, piece) for (name, shape), piece in pieces}
