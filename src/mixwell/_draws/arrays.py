"""Checking a user's array and putting its axes in order."""

import sys
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base.errors import InputError

_LARGEST_EXACT = 2**53
# Nobody saves a chain shorter than this, so a shorter first axis holds chains.
_FEWEST_DRAWS = 20


def chains_first(
    values: ArrayLike, label: str, chain_axis: int | None = 0, draw_axis: int = 1
) -> NDArray[Any]:
    """View `values` as (chain, draw, ...). `label` names it in errors.

    A 1-D array is one chain, and so is one without a `chain_axis`.
    """
    array = real_array(values, label)
    if array.ndim == 0:
        raise InputError(f"{label} is a single value; give an array of shape (chain, draw, ...)")
    if array.ndim == 1:
        return array[np.newaxis]
    if type(chain_axis) is type(draw_axis) is int and (chain_axis, draw_axis) == (0, 1):
        return array
    check_axes(array.shape, label, chain_axis, draw_axis)
    if chain_axis is None:
        return np.moveaxis(array, draw_axis, 0)[np.newaxis]
    return np.moveaxis(array, (chain_axis, draw_axis), (0, 1))


def check_axes(shape: tuple[int, ...], label: str, chain_axis: int | None, draw_axis: int) -> None:
    for name, axis in (("chain_axis", chain_axis), ("draw_axis", draw_axis))[chain_axis is None :]:
        if not isinstance(axis, Integral) or not -len(shape) <= axis < len(shape):
            raise InputError(
                f"{name} is {axis!r}, but {label} has shape {shape}; "
                f"give an axis from 0 to {len(shape) - 1}"
            )
    if chain_axis is not None and chain_axis % len(shape) == draw_axis % len(shape):
        raise InputError(
            f"chain_axis ({chain_axis}) and draw_axis ({draw_axis}) are the same axis; give both"
        )


def has_too_many_chains(chains: int, draws: int) -> bool:
    """Tell whether an array is more likely to start with its draws than with its chains."""
    return chains > 2 * draws and chains >= _FEWEST_DRAWS


def common_size(arrays: Mapping[str, Any], label: Callable[[str], str]) -> tuple[int, ...]:
    """Give the chains and draws of some (chain, draw, ...) arrays, which must all have the same."""
    first = next(iter(arrays))
    size: tuple[int, ...] = arrays[first].shape[:2]
    for name, array in arrays.items():
        if array.shape[:2] != size:
            raise InputError(
                f"{label(name)} has (chains, draws) = {array.shape[:2]}, but {label(first)} has "
                f"{size}; give every variable the same chains and draws"
            )
    return size


def real_array(values: ArrayLike, label: str) -> NDArray[Any]:
    """Return `values` as an array that floats hold exactly, with NaN for anything masked."""
    try:
        array = values if type(values) is np.ndarray else _converted(values)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    except ValueError as error:
        raise InputError(
            f"{label} is not a rectangular array; cut the chains to one length ({error})"
        ) from None
    except (TypeError, RuntimeError, BufferError) as error:
        raise InputError(f"{label} cannot be made a NumPy array ({error})") from None
    if array.dtype.kind == "c":
        raise InputError(f"{label} is complex; give its real and imaginary parts as variables")
    if not is_real(array.dtype):
        raise InputError(
            f"{label} is a {type(values).__name__} of dtype {array.dtype}; "
            "give real numbers or booleans"
        )
    return require_exact(array, label)


def is_real(dtype: np.dtype[Any]) -> bool:
    """Tell real numbers and booleans, with the types that JAX adds to NumPy's, such as bfloat16."""
    return dtype.kind in "biuf" or (dtype.kind == "V" and np.can_cast(dtype, np.float32))


def require_exact(array: NDArray[Any], label: str) -> NDArray[Any]:
    """Refuse integers that float64 would round, since chains that differ could then look alike."""
    is_wide = array.dtype.kind in "iu" and array.itemsize == 8 and array.size
    if is_wide and max(int(array.max()), -int(array.min())) > _LARGEST_EXACT:
        raise InputError(
            f"{label} has integers beyond 2^53, which would be rounded; "
            "subtract a constant from it, or leave it out"
        )
    return array


def _converted(values: Any) -> NDArray[Any]:
    # np.asarray drops a mask, which would pass off hidden values as draws.
    masked = sys.modules.get("numpy.ma")
    if masked and isinstance(values, masked.MaskedArray) and values.mask.any():
        return np.where(values.mask, np.nan, require_exact(values.filled(0), "a masked array"))
    if masked and isinstance(values, list | tuple) and values and not np.isscalar(values[0]):
        return np.asarray([_converted(item) for item in values])
    if hasattr(values, "detach"):
        # PyTorch gives NumPy no tensor that has a gradient, is on a GPU or holds bfloat16.
        values = values.detach().cpu()
        values = values.float() if "bfloat16" in str(values.dtype) else values
    if hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return np.from_dlpack(values)
    return np.asarray(values)
