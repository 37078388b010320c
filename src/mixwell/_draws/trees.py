"""Turning an array, or a tree of arrays, into `Draws`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._draws.arrays import chains_first
from mixwell._draws.draws import Draws
from mixwell._draws.names import element_names, repeated
from mixwell._draws.store import ArrayStore, JoinedStore

_NamedShapes: TypeAlias = list[tuple[str, tuple[int, ...]]]
_MAX_NESTING = 32
_DIVERGENCE_KEYS = ("divergent", "diverging", "divergent__", "is_divergent")


def from_arrays(x: Any, chain_axis: int = 0, draw_axis: int = 1) -> Draws:
    """Return an array or a tree of arrays as `Draws`."""
    if isinstance(x, Mapping):
        return _from_mapping(x, chain_axis, draw_axis)
    array = chains_first(x, "x", chain_axis, draw_axis)
    return Draws(array, arrange=partial(_in_shape, array.shape[2:]))


def _in_shape(shape: tuple[int, ...], flat: NDArray[Any], axes: Sequence[str] = ()) -> Any:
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
    if any(name.lower() in ("chain", ".chain") and _varies_along_draws(a) for name, a in arrays):
        raise InputError(
            "x has a key that numbers the chains, so it is a table; give pandas.DataFrame(x)"
        )
    first_name, first = arrays[0]
    for name, array in arrays:
        if array.shape[:2] != first.shape[:2]:
            raise InputError(
                f"x[{name!r}] has (chains, draws) = {array.shape[:2]}, but x[{first_name!r}] has "
                f"{first.shape[:2]}; give every variable the same chains and draws"
            )
    shapes = [(name, array.shape[2:]) for name, array in arrays]
    store = JoinedStore([ArrayStore(array) for _, array in arrays])
    flags = [
        array
        for name, array in arrays
        if name.rpartition("/")[2].lower() in _DIVERGENCE_KEYS and array.ndim == 2
    ]
    stats = {"divergent": np.any(flags, axis=0)} if flags else {}
    names = partial(_names_of, shapes)
    return Draws(store, names, stats=stats, arrange=partial(_in_shapes, shapes))


def _varies_along_draws(array: NDArray[Any]) -> bool:
    return array.ndim == 2 and bool((array != array[:, :1]).any())


def _names_of(shapes: _NamedShapes) -> list[str]:
    names = [
        element for name, shape in shapes for element in element_names(name, [*map(range, shape)])
    ]
    if clashes := repeated(names):
        raise InputError(f"x names {some_of(clashes)} twice; rename one of each")
    return names


def _in_shapes(
    shapes: _NamedShapes, flat: NDArray[Any], axes: Sequence[str] = ()
) -> dict[str, Any]:
    cuts = np.cumsum([math.prod(shape) for _, shape in shapes[:-1]], dtype=int)
    pieces = zip(shapes, np.split(flat, cuts, axis=-1), strict=True)
    return {name: _in_shape(shape, piece) for (name, shape), piece in pieces}
