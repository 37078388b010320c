"""InferenceData: groups of arrays with named dimensions, from NetCDF, Zarr, xarray or npz."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._base.types import Columns
from mixwell._draws.draws import Draws
from mixwell._draws.names import element_names, repeated
from mixwell._draws.provenance import Provenance
from mixwell._draws.store import JoinedStore, Store
from mixwell.io import _limits
from mixwell.io._combine import FLAGS, sampler_stats
from mixwell.io._options import Options
from mixwell.io._sliced import Box, Sliceable, store_of
from mixwell.io._source import Source
from mixwell.io._streams import library_errors
from mixwell.io._tables import blaming

SAMPLE_DIMS = ("chain", "draw")
STAT_NAMES = {
    "diverging": "divergent",
    "reached_max_treedepth": "reached_max_tree_depth",
    "maxdepth_reached": "reached_max_tree_depth",
    "depth": "tree_depth",
    "num_steps": "n_steps",
}


@dataclass(frozen=True)
class Variable:
    array: Sliceable
    dims: tuple[str, ...]

    @property
    def holds_draws(self) -> bool:
        return "draw" in self.dims and self.array.dtype.kind in "biuf"

    @property
    def element_axes(self) -> list[int]:
        return [axis for axis, dim in enumerate(self.dims) if dim not in SAMPLE_DIMS]

    def chains_first(self) -> Sliceable:
        chain = self.dims.index("chain") if "chain" in self.dims else None
        return self.array.transpose([chain, self.dims.index("draw"), *self.element_axes])


Group: TypeAlias = Mapping[str, Variable]
"""Variables by name. One that is named after its only dimension holds that dimension's labels."""


def stored_variable(
    source: Source, array: Any, dims: Sequence[str], attributes: Mapping[str, Any]
) -> Variable:
    """Wrap an HDF5 or Zarr array, decoded by the CF conventions that xarray writes it with."""

    def read(box: Box) -> NDArray[Any]:
        with library_errors(source.path, source.format):
            values = np.asarray(array[box])
            if values.dtype.kind not in "iuf":
                return values
            fill = np.ravel(attributes.get("_FillValue", np.nan))[:1]
            if fill.dtype.kind in "iuf" and not np.isnan(fill).all() and (values == fill).any():
                values = np.where(values == fill, np.nan, values)
            if "scale_factor" in attributes or "add_offset" in attributes:
                scale, offset = attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
                values = values.astype(np.float64) * scale + offset
            return values

    sliceable = Sliceable(tuple(array.shape), np.dtype(array.dtype), read, array.chunks)
    _limits.check_expansion(source.path, source.size, sliceable.nbytes)
    return Variable(sliceable, tuple(dims))


def fits_in_memory(posterior: Group, options: Options) -> bool:
    return sum(variable.array.nbytes for variable in posterior.values()) <= options.resident_bytes


def from_file(posterior: Group, stats: Group, provenance: Provenance, options: Options) -> Draws:
    """Load the posterior if it is within the budget, and otherwise read it when it is needed."""
    block_bytes = None if fits_in_memory(posterior, options) else options.block_bytes
    count = sum(
        math.prod(variable.array.shape[axis] for axis in variable.element_axes)
        for variable in drawn(posterior).values()
    )
    _limits.check_columns(provenance.paths[0], count)

    def make_store(variables: Group) -> Store:
        return JoinedStore(
            [store_of(each.chains_first(), block_bytes) for each in variables.values()]
        )

    with blaming(provenance.paths[0]):
        return to_draws(posterior, stats, provenance, make_store)


def drawn(group: Group) -> dict[str, Variable]:
    """Keep the variables that have a number for each draw."""
    return {
        name: variable
        for name, variable in group.items()
        if variable.holds_draws and variable.dims != (name,)
    }


def to_draws(
    posterior: Group, stats: Group, provenance: Provenance, make_store: Callable[[Group], Store]
) -> Draws:
    variables = drawn(posterior)
    if not variables:
        dims = dict.fromkeys(dim for variable in posterior.values() for dim in variable.dims)
        raise InputError(
            "no variable of numbers has the dimensions chain and draw"
            + (f"; the dimensions are {some_of(list(dims), 6)}" if dims else "")
        )
    size = _common_size(variables)
    left_out = [
        name
        for name, variable in posterior.items()
        if "draw" in variable.dims and name != "draw" and name not in variables
    ]
    if left_out:
        note = f"Variables that are not real numbers were left out: {some_of(left_out)}."
        provenance = replace(provenance, notes=(*provenance.notes, note))
    return Draws(
        make_store(variables),
        partial(_names, _element_labels(variables, posterior)),
        stats=_stats(stats, posterior, size),
        provenance=replace(provenance, chain_lengths=(size[1],) * size[0]),
    )


def _common_size(variables: Group) -> tuple[int, ...]:
    sizes = {name: variable.chains_first().shape[:2] for name, variable in variables.items()}
    first, size = next(iter(sizes.items()))
    for name, other in sizes.items():
        if other != size:
            raise InputError(
                f"{shorten(name, 40)} has (chains, draws) = {other}, "
                f"but {shorten(first, 40)} has {size}"
            )
    if 0 in size:
        raise InputError("there are no draws")
    return size


def _element_labels(variables: Group, posterior: Group) -> dict[str, list[Sequence[object]]]:
    """Read each variable's labels now, while the file is open."""

    @cache
    def along(dim: str, size: int) -> Sequence[object]:
        return _labels(posterior, dim, size) or range(size)

    return {
        name: [along(each.dims[axis], each.array.shape[axis]) for axis in each.element_axes]
        for name, each in variables.items()
    }


def _names(labels: Mapping[str, Sequence[Sequence[object]]]) -> list[str]:
    """Use positions if the labels, which may hold commas, would give two elements one name."""
    numbered = {name: [range(len(axis)) for axis in axes] for name, axes in labels.items()}
    for choice in (labels, numbered):
        names = [each for name, axes in choice.items() for each in element_names(name, axes)]
        if not repeated(names):
            return names
    raise InputError(f"the fit names {some_of(repeated(names))} twice; rename one of each")


def _labels(group: Group, dim: str, size: int) -> list[str] | None:
    """Return the labels of a dimension, if it has ones that tell its positions apart."""
    if dim not in group or group[dim].array.shape != (size,):
        return None
    values = group[dim].array.load()
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values, unit="auto")
    labels = [
        label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)
        for label in values
    ]
    return labels if len(set(labels)) == size else None


def _stats(stats: Group, posterior: Group, size: tuple[int, ...]) -> dict[str, NDArray[Any]]:
    positions = cache(partial(_positions, stats, posterior))
    found = {}
    for stored_name, variable in drawn(stats).items():
        name, array = STAT_NAMES.get(stored_name, stored_name), variable.chains_first()
        # A model with several step methods has a value for each of them.
        if math.prod(array.shape[2:]) == 1:
            values = array.load().reshape(array.shape[:2])
        elif name in FLAGS:
            values = np.count_nonzero(array.load().reshape(*array.shape[:2], -1), axis=2)
        else:
            continue
        found[name] = values[np.ix_(*map(positions, SAMPLE_DIMS, values.shape, size))]
    return sampler_stats(found)


def _positions(stats: Group, posterior: Group, dim: str, stored: int, wanted: int) -> Columns:
    """Match by label, since people cut draws or chains from the posterior alone."""
    ours, theirs = _labels(posterior, dim, wanted), _labels(stats, dim, stored)
    if ours and theirs and set(ours) <= set(theirs):
        place = {label: position for position, label in enumerate(theirs)}
        return np.array([place[label] for label in ours])
    if stored != wanted:
        raise InputError(
            f"{dim} has length {wanted:,} in posterior and {stored:,} in sample_stats, "
            "with labels that do not match"
        )
    return np.arange(wanted)
