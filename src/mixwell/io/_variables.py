"""Arrays with named dimensions, as NetCDF, Zarr and xarray hold them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._base.extras import require
from mixwell._base.types import Columns
from mixwell._draws.arrays import is_real
from mixwell.io._sliced import Box, Sliceable
from mixwell.io._source import Source
from mixwell.io._streams import library_errors

SAMPLE_DIMS = ("chain", "draw")

# The attributes by which xarray packs numbers, and those by which it also writes labels.
_PACKING = ("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned")
_LABEL_CODING = (*_PACKING, "units", "calendar", "dtype")


@dataclass(slots=True)
class Variable:
    array: Sliceable
    dims: tuple[str, ...]

    @property
    def element_axes(self) -> list[int]:
        return [axis for axis, dim in enumerate(self.dims) if dim not in SAMPLE_DIMS]

    def chains_first(self) -> Sliceable:
        if self.dims[:2] == SAMPLE_DIMS:
            return self.array
        chain = self.dims.index("chain") if "chain" in self.dims else None
        return self.array.transpose([chain, self.dims.index("draw"), *self.element_axes])


Group: TypeAlias = Mapping[str, Variable]
"""Variables by name. One that is named after its only dimension holds that dimension's labels."""


def drawn(group: Group) -> dict[str, Sliceable]:
    """Give the variables that have a number for each draw as (chain, draw, ...) arrays."""
    return {
        name: variable.chains_first()
        for name, variable in group.items()
        if "draw" in variable.dims and is_real(variable.array.dtype) and variable.dims != (name,)
    }


def stored_variable(
    source: Source, name: str, array: Sliceable, dims: Sequence[str], attributes: Mapping[str, Any]
) -> Variable:
    """Wrap an HDF5 or Zarr array, to be decoded as xarray would."""
    keys = _LABEL_CODING if list(dims) == [name] else _PACKING
    coding = {key: _plain(attributes[key]) for key in keys if key in attributes}
    if (fill := coding.get("_FillValue")) != fill:
        del coding["_FillValue"]
    if array.dtype.kind not in "iuf":
        coding = {}
    dtype, read = (
        np.dtype(float) if coding else array.dtype,
        partial(_read, source, array.read, coding),
    )
    return Variable(Sliceable(array.shape, dtype, read, array.chunks), tuple(dims))


def _plain(attribute: Any) -> Any:
    if isinstance(attribute, np.ndarray) and attribute.size == 1:
        attribute = attribute.flat[0]
    return attribute.decode(errors="replace") if isinstance(attribute, bytes) else attribute


def _read(
    source: Source, read: Callable[[Box], NDArray[Any]], coding: dict[str, Any], box: Box
) -> NDArray[Any]:
    with library_errors(source.path, source.format):
        values = np.asarray(read(box))
        if not coding:
            return values
        xarray = require("xarray", "io", "decoding dates and packed numbers")
        packed = xarray.Dataset({"values": ("flat", values.ravel(), dict(coding))})
        decoded = xarray.decode_cf(packed, decode_timedelta="dtype" in coding)
        return np.asarray(decoded["values"].values).reshape(values.shape)


def labels_of(group: Group, dim: str, size: int) -> Callable[[], Sequence[object]]:
    """Read a dimension's labels now, while its file is open, and put off making them text."""
    return partial(_labels, _coordinate(group, dim, size), size)


def _labels(values: NDArray[Any] | None, size: int) -> Sequence[object]:
    """Use positions unless there are labels that tell them apart."""
    return _as_text(values) or range(size)


def _coordinate(group: Group, dim: str, size: int) -> NDArray[Any] | None:
    return group[dim].array.load() if dim in group and group[dim].array.shape == (size,) else None


def _as_text(values: NDArray[Any] | None) -> list[str] | None:
    if values is None:
        return None
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values, unit="auto")
    labels = [
        label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)
        for label in (values.tolist() if values.dtype.kind in "iuU" else values)
    ]
    return labels if len(set(labels)) == len(labels) else None


class SampleAxes:
    """The posterior's chains and draws, by which to find its rows in another group."""

    def __init__(self, posterior: Group, size: Sequence[int]) -> None:
        self.size = tuple(size)
        self._labels = [*map(partial(_coordinate, posterior), SAMPLE_DIMS, size)]

    @property
    def chain_labels(self) -> tuple[str, ...]:
        return tuple(_as_text(self._labels[0]) or ())

    def rows_in(self, group: Group, size: Sequence[int]) -> tuple[Columns, Columns] | None:
        """Match by label, since people cut draws or chains from the posterior alone."""
        theirs = map(partial(_coordinate, group), SAMPLE_DIMS, size)
        chains, draws = map(_positions, self._labels, theirs, self.size, size)
        return None if chains is None or draws is None else (chains, draws)

    def mismatch(self, group_name: str, size: Sequence[int]) -> str:
        return (
            f"(chains, draws) is {self.size} in posterior and {tuple(size)} in {group_name}, "
            "with labels that do not match"
        )


def _positions(
    ours: NDArray[Any] | None, theirs: NDArray[Any] | None, wanted: int, stored: int
) -> Columns | None:
    if ours is not None and theirs is not None and not np.array_equal(ours, theirs):
        place = {label: position for position, label in enumerate(_as_text(theirs) or ())}
        if (labels := _as_text(ours)) and all(label in place for label in labels):
            return np.array([place[label] for label in labels])
    return np.arange(wanted) if stored == wanted else None
