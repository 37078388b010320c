"""xarray objects and InferenceData. Results come back with their labels."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.text import some_of
from mixwell._draws.draws import Draws
from mixwell._draws.names import unused_name
from mixwell._draws.provenance import Provenance
from mixwell._draws.sampler_stats import PLAIN_WORDS, USED, standard_name
from mixwell._draws.store import JoinedStore, Store
from mixwell.io import _labelled
from mixwell.io._options import Options
from mixwell.io._sliced import Sliceable, in_memory, store_of
from mixwell.io._tables import blaming
from mixwell.io._variables import SAMPLE_DIMS, SampleAxes, Variable


def from_data_array(array: Any, options: Options) -> Draws | None:
    """Convert a DataArray, or return None if its dimensions say nothing of chains and draws."""
    if not set(SAMPLE_DIMS) & {*array.dims, *array.coords}:
        return None
    name = "x" if array.name is None or array.name in array.coords else array.name
    draws = from_dataset(array.to_dataset(name=name), options)
    return draws.replace(arrange=partial(_only_array, draws.arrange, name, array.name))


def _only_array(as_dataset: Callable[..., Any], key: Any, name: Any, *arguments: Any) -> Any:
    return as_dataset(*arguments)[key].rename(name)


def from_tree(tree: Any, options: Options) -> Draws:
    """Convert a DataTree or InferenceData, or one group of a DataTree."""
    groups = dict(tree.children if hasattr(tree, "children") else tree)
    if "posterior" in groups:
        posterior = groups["posterior"]
    elif "draw" in getattr(tree, "dims", ()):
        posterior, groups = tree, dict(tree.siblings) if tree.name == "posterior" else {}
    else:
        raise InputError(f"x has no posterior group; it has {some_of(list(groups), 6) or 'none'}")
    stats, posterior = _as_dataset(groups.get("sample_stats")), _as_dataset(posterior)
    pointwise = {
        name: groups[name] for name in ("log_likelihood", "observed_data") if name in groups
    }
    fit = _labelled.Fit(
        _group(posterior),
        {} if stats is None else _group(stats),
        {**tree.attrs, **posterior.attrs, **getattr(stats, "attrs", {})},
        partial(_log_likelihood, pointwise, options) if "log_likelihood" in groups else None,
        is_declared="posterior" in groups or tree.name == "posterior",
    )
    return _to_draws(fit, posterior, options)


def _as_dataset(group: Any) -> Any:
    return group.dataset if hasattr(group, "children") else group


def from_dataset(dataset: Any, options: Options) -> Draws:
    return _to_draws(_labelled.Fit(_group(dataset), attributes=dataset.attrs), dataset, options)


def _to_draws(fit: _labelled.Fit, dataset: Any, options: Options) -> Draws:
    if "draw" in dataset.coords and dataset.variables["draw"].dims not in ((), ("draw",)):
        raise InputError("x has its chains and draws stacked in one dimension; call x.unstack()")
    with blaming(None):
        build = partial(_build, dataset, options)
        return _labelled.to_draws(fit, Provenance("xarray"), build, options)


def _log_likelihood(nodes: dict[str, Any], options: Options, axes: SampleAxes) -> Draws | None:
    groups = {name: _group(_as_dataset(node)) for name, node in nodes.items()}
    build = partial(_build, _as_dataset(nodes["log_likelihood"]), options)
    with blaming(None):
        return _labelled.likelihood(groups.get, axes, build)


def _build(
    dataset: Any, options: Options, arrays: _labelled.Arrays, names: Callable[[], Sequence[str]]
) -> Draws:
    variables = {key: each for key, each in dataset.variables.items() if str(key) in arrays}
    store = _store(
        list(variables.values()), {str(key): arrays[str(key)] for key in variables}, options
    )
    return Draws(store, names, arrange=partial(_labelled_like, dataset, list(variables)))


def _store(raw: list[Any], arrays: _labelled.Arrays, options: Options) -> Store:
    if any(not _is_loaded(array) and array.chunks for array in raw):
        from mixwell.io import _dask

        raw = [
            each if "chain" in each.dims else each.set_dims(("chain", *each.dims)) for each in raw
        ]
        return _dask.store_of([array.transpose(*SAMPLE_DIMS, ...).data for array in raw])
    is_small = _labelled.fits_in_memory(arrays, options)
    budgets = [None if is_small or _is_loaded(each) else options.block_bytes for each in raw]
    return JoinedStore([*map(store_of, arrays.values(), budgets)])


def _is_loaded(array: Any) -> bool:
    # xarray has no public way to tell a loaded array from one that is still in its file.
    return bool(getattr(array, "_in_memory", False))


def _group(dataset: Any) -> dict[str, Variable]:
    """Keep the variables, the labels of dimensions, and coordinates that may be statistics."""
    skipped = {
        key
        for key in dataset.coords
        if key not in dataset.dims
        and key not in PLAIN_WORDS
        and standard_name(str(key)) not in USED
    }
    variables = dataset.variables.items()
    return {str(key): _variable(each) for key, each in variables if key not in skipped}


def _variable(array: Any) -> Variable:
    dims = tuple(map(str, array.dims))
    if _is_loaded(array):
        return Variable(in_memory(array.values), dims)
    preferred = array.encoding.get("preferred_chunks", {})
    sliceable = Sliceable(
        array.shape,
        array.dtype if isinstance(array.dtype, np.dtype) else np.dtype(object),
        lambda box: np.asarray(array[box].values),
        tuple(preferred.get(dim, 1) for dim in array.dims),
    )
    return Variable(sliceable, dims)


def _labelled_like(
    dataset: Any, keys: list[Any], flat: NDArray[Any], axes: Sequence[str] = SAMPLE_DIMS
) -> Any:
    xarray = require("xarray", "io", "labelling results")
    taken = {*keys, *dataset.dims, *dataset.coords} - {*SAMPLE_DIMS}
    added = [unused_name(axis, taken) for axis in axes[: flat.ndim - 1]]
    arrays, variables, start = dataset.variables, {}, 0
    for key in keys:
        sizes = {dim: size for dim, size in arrays[key].sizes.items() if dim not in SAMPLE_DIMS}
        stop = start + math.prod(sizes.values())
        values = flat[..., start:stop].reshape((*flat.shape[:-1], *sizes.values()))
        variables[key], start = xarray.Variable([*added, *sizes], values, fastpath=True), stop
    dims = {dim for each in variables.values() for dim in each.dims} - {*added}
    # Selecting one chain leaves its label as a scalar, which cannot share an axis's name.
    coords = {
        key: arrays[key]
        for key in dataset.coords
        if key not in added and {*arrays[key].dims} <= dims
    }
    indexes = dataset.xindexes
    if added[:1] == ["chain"] and "chain" in indexes:
        coords["chain"] = arrays["chain"]
    # Given its indexes, xarray does not build them again.
    kept = {key: indexes[key] for key in coords if key in indexes}
    return xarray.Dataset(variables, xarray.Coordinates(coords, kept))
