"""xarray objects and InferenceData. Results come back with their labels."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.memory import resolve_memory
from mixwell._base.text import some_of
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.store import JoinedStore, Store
from mixwell.io import _labelled
from mixwell.io._labelled import SAMPLE_DIMS, Variable
from mixwell.io._options import Options
from mixwell.io._sliced import Sliceable, store_of
from mixwell.io._tables import blaming


def from_data_array(array: Any) -> Draws | None:
    """Convert a DataArray, or return None if its dimensions say nothing of chains and draws."""
    if not set(SAMPLE_DIMS) & {*array.dims, *array.coords}:
        return None
    name = "x" if array.name is None or array.name in array.coords else array.name
    draws = from_dataset(array.to_dataset(name=name))
    draws.arrange = partial(_only_array, draws.arrange, name, array.name)
    return draws


def _only_array(as_dataset: Callable[..., Any], key: Any, name: Any, *arguments: Any) -> Any:
    return as_dataset(*arguments)[key].rename(name)


def from_tree(tree: Any) -> Draws:
    """Convert a DataTree or InferenceData, or one group of a DataTree."""
    groups = dict(tree.children if hasattr(tree, "children") else tree)
    if "posterior" in groups:
        posterior, stats = groups["posterior"], groups.get("sample_stats")
    elif "draw" in getattr(tree, "dims", ()):
        posterior, stats = (
            tree,
            tree.siblings.get("sample_stats") if tree.name == "posterior" else None,
        )
    else:
        raise InputError(f"x has no posterior group; it has {some_of(list(groups), 6) or 'none'}")
    return from_dataset(_as_dataset(posterior), _as_dataset(stats))


def _as_dataset(group: Any) -> Any:
    return group.to_dataset() if hasattr(group, "to_dataset") else group


def from_dataset(dataset: Any, stats: Any = None) -> Draws:
    if "draw" in dataset.coords and dataset["draw"].dims not in ((), ("draw",)):
        raise InputError("x has its chains and draws stacked in one dimension; call x.unstack()")
    posterior, arrays = _group(dataset), {str(key): each for key, each in dataset.data_vars.items()}
    with blaming(None):
        draws = _labelled.to_draws(
            posterior,
            {} if stats is None else _group(stats),
            Provenance("xarray"),
            partial(_store, arrays),
        )
    draws.arrange = partial(_labelled_like, [arrays[name] for name in _labelled.drawn(posterior)])
    return draws


def _store(arrays: dict[str, Any], variables: _labelled.Group) -> Store:
    raw = [arrays[name].variable for name in variables]
    if any(array.chunks for array in raw):
        from mixwell.io import _dask

        raw = [
            each if "chain" in each.dims else each.set_dims(("chain", *each.dims)) for each in raw
        ]
        return _dask.store_of([array.transpose(*SAMPLE_DIMS, ...).data for array in raw])
    options = Options(resolve_memory(None))
    is_small = _labelled.fits_in_memory(variables, options)
    # xarray has no public way to tell a loaded array from one that is still in its file.
    budgets = [
        None if is_small or getattr(each, "_in_memory", True) else options.block_bytes
        for each in raw
    ]
    return JoinedStore(
        [*map(store_of, (each.chains_first() for each in variables.values()), budgets)]
    )


def _group(dataset: Any) -> dict[str, Variable]:
    keys = [*dataset.data_vars, *(dim for dim in dataset.dims if dim in dataset.coords)]
    return {str(key): _variable(dataset.variables[key]) for key in keys}


def _variable(array: Any) -> Variable:
    preferred = array.encoding.get("preferred_chunks", {})
    sliceable = Sliceable(
        array.shape,
        array.dtype if isinstance(array.dtype, np.dtype) else np.dtype(object),
        lambda box: np.asarray(array[box].values),
        tuple(preferred.get(dim, 1) for dim in array.dims),
    )
    return Variable(sliceable, tuple(map(str, array.dims)))


def _labelled_like(arrays: list[Any], flat: NDArray[Any], axes: Sequence[str] = SAMPLE_DIMS) -> Any:
    xarray = require("xarray", "io", "labelling results")
    taken = {name for array in arrays for name in (array.name, *array.dims, *array.coords)}
    added = [_unused(axis, taken - {*SAMPLE_DIMS}) for axis in axes[: flat.ndim - 1]]
    coords: dict[str, Any] = {}
    variables, start = {}, 0
    for array in arrays:
        sizes = {dim: size for dim, size in array.sizes.items() if dim not in SAMPLE_DIMS}
        stop = start + math.prod(sizes.values())
        values = flat[..., start:stop].reshape((*flat.shape[:-1], *sizes.values()))
        variables[array.name], start = ([*added, *sizes], values), stop
        # Selecting one chain leaves its label as a scalar, which cannot share an axis's name.
        own = array.drop_vars(added, errors="ignore").coords
        coords |= {key: each for key, each in own.items() if set(each.dims) <= set(sizes)}
    if added[:1] == ["chain"] and "chain" in arrays[0].indexes:
        coords["chain"] = arrays[0].indexes["chain"]
    return xarray.Dataset(variables, coords)


def _unused(name: str, taken: set[Any]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
