"""InferenceData: groups of arrays with named dimensions, from NetCDF, Zarr, xarray or npz."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell.draws import Draws, Provenance
from mixwell.errors import InputError
from mixwell.io import limits
from mixwell.io.combine import FLAGS, sampler_stats
from mixwell.io.options import Options
from mixwell.io.sliced import Box, Sliceable, store_of
from mixwell.io.source import Source
from mixwell.io.streams import library_errors
from mixwell.io.tables import blaming
from mixwell.names import element_names, repeated
from mixwell.store import JoinedStore, Store
from mixwell.text import shorten, some_of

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
    limits.check_expansion(source.path, source.size, sliceable.nbytes)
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
    limits.check_columns(provenance.paths[0], count)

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
        _namer(variables, posterior),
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


def _namer(variables: Group, posterior: Group) -> Callable[[], list[str]]:
    """Read the labels now, while the file is open, and put off joining them into names."""
    labels: dict[tuple[str, int], Sequence[object]] = {}
    axes = {}
    for name, variable in variables.items():
        keys = [(variable.dims[axis], variable.array.shape[axis]) for axis in variable.element_axes]
        labels |= {
            key: _labels(posterior, *key) or range(key[1]) for key in keys if key not in labels
        }
        axes[name] = keys

    def names_from(label: Callable[[tuple[str, int]], Sequence[object]]) -> list[str]:
        return [each for name in axes for each in element_names(name, list(map(label, axes[name])))]

    def names() -> list[str]:
        labelled = names_from(labels.__getitem__)
        if not repeated(labelled):
            return labelled
        numbered = names_from(lambda key: range(key[1]))
        if clashes := repeated(numbered):
            raise InputError(f"the fit names {some_of(clashes)} twice; rename one of each")
        return numbered

    return names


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
    found, places = {}, None
    for stored_name, variable in drawn(stats).items():
        name, array = STAT_NAMES.get(stored_name, stored_name), variable.chains_first()
        # A model with several step methods has a value for each of them.
        if math.prod(array.shape[2:]) == 1:
            values = array.load().reshape(array.shape[:2])
        elif name in FLAGS:
            values = np.count_nonzero(array.load().reshape(*array.shape[:2], -1), axis=2)
        else:
            continue
        if places is None or places[0] != values.shape:
            places = (
                values.shape,
                np.ix_(*map(_aligner(stats, posterior), SAMPLE_DIMS, values.shape, size)),
            )
        found[name] = values[places[1]]
    return sampler_stats(found)


def _aligner(stats: Group, posterior: Group) -> Callable[[str, int, int], Sequence[int]]:
    """Match by label, since people cut draws or chains from the posterior alone."""

    def align(dim: str, stored: int, wanted: int) -> Sequence[int]:
        ours, theirs = _labels(posterior, dim, wanted), _labels(stats, dim, stored)
        if ours and theirs and set(ours) <= set(theirs):
            place = {label: position for position, label in enumerate(theirs)}
            return [place[label] for label in ours]
        if stored != wanted:
            raise InputError(
                f"{dim} has length {wanted:,} in posterior and {stored:,} in sample_stats, "
                "with labels that do not match"
            )
        return range(wanted)

    return align
