"""Turning whatever a user passes as `x` into `Draws`."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from mixwell._base.errors import InputError
from mixwell._draws.draws import Draws
from mixwell._draws.trees import from_arrays
from mixwell.io._reading import read

DrawsLike: TypeAlias = Any
"""An array, a dict of arrays, `Draws`, a path or list of paths, or another library's fit."""

_MAX_ITEMS = 1_000_000


def as_draws(
    x: DrawsLike, chain_axis: int = 0, draw_axis: int = 1, *, allow_weights: bool = False
) -> Draws:
    """Return `x` as `Draws`. The axes apply to arrays; anything else names its own."""
    draws = _converted(x, chain_axis, draw_axis)
    if draws.log_weights is not None and not allow_weights:
        raise InputError(
            "x has importance weights, which only summary and diagnose honour; "
            "resample the draws by their weights first"
        )
    return draws


def _converted(x: DrawsLike, chain_axis: int, draw_axis: int) -> Draws:
    if isinstance(x, Draws):
        return x
    if isinstance(x, Iterator):
        x = _items_of(x)
    if isinstance(x, list | tuple) and any(hasattr(item, "columns") for item in x[:1]):
        raise InputError(
            "x is a list of tables; join them, as in "
            "pandas.concat(x, keys=range(len(x)), names=['chain', 'draw'])"
        )
    if _is_paths(x):
        return read(x)
    if not isinstance(x, np.ndarray | dict | list | tuple):
        from mixwell.io._objects import from_object

        if (draws := from_object(x, chain_axis, draw_axis)) is not None:
            return draws
    return from_arrays(x, chain_axis, draw_axis)


def _items_of(iterator: Iterator[Any]) -> list[Any]:
    """List what an iterator such as `Path.glob` yields, unless it never ends."""
    items = list(islice(iterator, _MAX_ITEMS + 1))
    if not items:
        raise InputError("x is an empty iterator; give draws, or a pattern that matches some files")
    if len(items) > _MAX_ITEMS:
        raise InputError(f"x yields more than {_MAX_ITEMS:,} items; give an array")
    return items


def _is_paths(x: object) -> bool:
    items = x if isinstance(x, list | tuple) and x else [x]
    return all(isinstance(item, str | os.PathLike) for item in items)
