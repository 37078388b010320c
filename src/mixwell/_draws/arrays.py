"""Checking a user's array and putting its axes in order."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base.errors import InputError


def chains_first(
    values: ArrayLike, label: str, chain_axis: int = 0, draw_axis: int = 1
) -> NDArray[Any]:
    """View `values` as (chain, draw, ...). A 1-D array is one chain. `label` names it in errors."""
    array = real_array(values, label)
    if array.ndim == 0:
        raise InputError(f"{label} is a single value; give an array of shape (chain, draw, ...)")
    if array.ndim == 1:
        return array[np.newaxis]
    for name, axis in (("chain_axis", chain_axis), ("draw_axis", draw_axis)):
        if not isinstance(axis, Integral) or not -array.ndim <= axis < array.ndim:
            raise InputError(
                f"{name} is {axis!r}, but {label} has shape {array.shape}; "
                f"give an axis from 0 to {array.ndim - 1}"
            )
    if chain_axis % array.ndim == draw_axis % array.ndim:
        raise InputError(
            f"chain_axis ({chain_axis}) and draw_axis ({draw_axis}) are the same axis; give both"
        )
    return np.moveaxis(array, (chain_axis, draw_axis), (0, 1))


def real_array(values: ArrayLike, label: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(
            f"{label} is not a rectangular array; cut the chains to one length ({error})"
        ) from None
    if array.dtype.kind == "c":
        raise InputError(f"{label} is complex; give its real and imaginary parts as variables")
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"{label} is a {type(values).__name__} of dtype {array.dtype}; "
            "give real numbers or booleans"
        )
    # np.asarray drops a mask, which would pass off hidden values as draws.
    mask = getattr(values, "mask", None) if isinstance(values, np.ndarray) else None
    return np.where(mask, np.nan, array) if mask is not None and mask.any() else array
