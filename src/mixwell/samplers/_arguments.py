"""Checks of the arguments that several samplers share."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.errors import InputError
from mixwell._base.types import Columns, FloatArray
from mixwell._draws.arrays import real_array

Coordinates: TypeAlias = int | Sequence[int] | None
"""The positions of the coordinates that an update moves. `None` is all of them."""

UPDATE_HELP = {
    "log_density": """
log_density : callable
    Takes a whole point, of shape (dim,), and returns the log density up to a constant.
    It is -inf where the density is zero, and never NaN.""",
    "block": """
block : int or sequence of int, optional
    The coordinates to move; all by default.""",
}


def finite_array(values: ArrayLike, name: str, axes: Sequence[str]) -> FloatArray:
    """Return a float copy of `values`, which must have these axes and no NaN or infinity."""
    array = real_array(values, name).astype(float)
    if array.ndim != len(axes) or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; give the shape ({', '.join(axes)})")
    if len(bad := np.argwhere(~np.isfinite(array))):
        place = ", ".join(map(str, bad[0]))
        raise InputError(f"{name}[{place}] is {array[tuple(bad[0])]}; give finite numbers")
    return array


def per_coordinate(values: ArrayLike, name: str, size: int) -> FloatArray:
    """Expand one number to `size`, or check that there are as many."""
    array = real_array(values, name).astype(float)
    if array.shape not in ((), (size,)) or np.isnan(array).any():
        raise InputError(f"{name} is {values!r}; give one number, or {size} of them")
    return np.broadcast_to(array, size)


def square_matrix(values: ArrayLike, name: str, size: int) -> FloatArray:
    """Return a (size, size) matrix, given in full, as its diagonal or as one number."""
    array = real_array(values, name).astype(float)
    if array.ndim < 2:
        return np.diag(per_coordinate(values, name, size))
    if array.shape != (size, size):
        raise InputError(f"{name} has shape {array.shape}; give the shape ({size}, {size})")
    return array


def block_columns(block: Coordinates, size: int, name: str = "block") -> Columns:
    if block is None:
        return np.arange(size)
    columns = np.atleast_1d(block)
    is_positions = columns.dtype.kind in "iu" and columns.ndim == 1 and len(columns) > 0
    if not is_positions or len(set(columns.tolist()) & set(range(size))) < len(columns):
        raise InputError(f"{name} is {block!r}; give distinct positions from 0 to {size - 1}")
    return columns


def regression_data(design: ArrayLike, y: ArrayLike) -> tuple[FloatArray, FloatArray]:
    design = finite_array(design, "design", ("observation", "coefficient"))
    y = finite_array(y, "y", ("observation",))
    if len(y) != len(design):
        raise InputError(f"design has {len(design)} rows and y has {len(y)}; give one row each")
    return design, y
