"""HDF5 files: InferenceData in NetCDF 4, and emcee's backend."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import ReadError
from mixwell._base.extras import require
from mixwell._base.text import shorten, some_of
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.store import Result
from mixwell.io import _labelled, _limits, _settings
from mixwell.io._columns import unnamed
from mixwell.io._combine import combine
from mixwell.io._emcee import emcee_provenance
from mixwell.io._options import Options
from mixwell.io._sliced import Box, Sliceable, store_of
from mixwell.io._source import Source
from mixwell.io._streams import library_errors
from mixwell.io._variables import SampleAxes, Variable, stored_variable

h5py = require("h5py", "io", "reading NetCDF and HDF5")

_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable"
_MAX_ATTEMPTS = 20
_WRITER_PAUSE_NS = 300_000_000
# An array under this size is read in one piece, however it is chunked.
_SMALL_BYTES = 256 << 10


def read(sources: Sequence[Source], options: Options) -> Draws:
    share = options.share(len(sources))
    return combine([read_file(source, share) for source in sources], options)


def read_file(source: Source, options: Options, emcee_run: str | None = None) -> Draws:
    def read_fit(file: Any) -> Draws:
        if emcee_run:
            return _read_emcee(source, file, [emcee_run], options)
        if "posterior" not in file and "draw" not in file and (runs := _emcee_runs(file)):
            return _read_emcee(source, file, runs, options)
        return _read_netcdf(source, file, options)

    return _from_open_file(source, read_fit)


def _from_open_file(source: Source, action: Callable[[Any], Result]) -> Result:
    """Apply `action` to the file, and again if a sampler's writing made it look damaged."""
    attempts = 0
    while True:
        with library_errors(source.path, source.format):
            modified, attempts = Path(source.path).stat().st_mtime_ns, attempts + 1
        try:
            with library_errors(source.path, source.format), _open(source.path) as file:
                return action(file)
        except ReadError as error:
            may_be_torn = error.__cause__ is not None and attempts < _MAX_ATTEMPTS
            if not (may_be_torn and _changes_soon(Path(source.path), modified)):
                raise


def _changes_soon(path: Path, modified: int) -> bool:
    """Wait for a writer that has just touched the file to touch it again."""
    deadline = min(modified, time.time_ns()) + _WRITER_PAUSE_NS
    with suppress(OSError):
        while path.stat().st_mtime_ns == modified:
            if time.time_ns() > deadline:
                return False
            time.sleep(0.005)
        return True
    return False


def _open(path: str) -> Any:
    """Open a file without a lock, which would kill a sampler that comes to write to it."""
    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        # HDF5 shares one handle within a process, so join any that is open, with its lock.
        if "locking flag" not in str(error):
            raise
        return h5py.File(path, "r")


def _read_netcdf(source: Source, file: Any, options: Options) -> Draws:
    posterior, stats = (_group(source, file, name) for name in ("posterior", "sample_stats"))
    if posterior is None and "draw" not in file:
        groups = f"; it holds {some_of(list(file), 6)}" if len(file) else ""
        raise ReadError(source.path, f"it has no posterior group and no emcee run{groups}")
    attributes = [_Attributes(group.id) for group in (file, posterior, stats) if group is not None]
    fit = _labelled.Fit(
        _variables(source, file, "/" if posterior is None else "posterior"),
        {}
        if stats is None
        else _variables(source, file, "sample_stats", _labelled.is_needed_statistic),
        {key: each[key] for each in attributes for key in _settings.KEYS if key in each},
        partial(_log_likelihood, source, options),
        is_declared=posterior is not None,
    )
    return _labelled.from_file(fit, Provenance("NetCDF", (source.path,)), options)


def _log_likelihood(source: Source, options: Options, axes: SampleAxes) -> Draws | None:
    def read_group(file: Any) -> Draws | None:
        def group_named(name: str) -> dict[str, Variable] | None:
            return None if _group(source, file, name) is None else _variables(source, file, name)

        return _labelled.likelihood_from_file(group_named, axes, source.path, options)

    return _from_open_file(source, read_group)


def _group(source: Source, file: Any, name: str) -> Any:
    if not file.id.links.exists(name.encode()):
        return None
    return h5py.Group(_member(source, file.id, name))


def _member(source: Source, group: Any, name: str) -> Any:
    """Open an object by h5py's low-level interface, which takes a third of the time."""
    try:
        return h5py.h5o.open(group, name.encode())
    except KeyError:
        if group.links.get_info(name.encode()).type == h5py.h5l.TYPE_HARD:
            raise
        raise ReadError(
            source.path, f"{shorten(name, 40)} is a link to something that is missing"
        ) from None


class _Attributes(Mapping[str, Any]):
    """An object's attributes, each read when it is asked for."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self._names: list[bytes] = []
        h5py.h5a.iterate(owner, self._names.append)

    def __contains__(self, name: object) -> bool:
        return str(name).encode() in self._names

    def __iter__(self) -> Iterator[str]:
        return (name.decode(errors="replace") for name in self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str) -> Any:
        # xarray gives every array of floats this attribute, and nearly always as NaN.
        with suppress(OSError, TypeError):
            if name == "_FillValue" and all(map(math.isnan, self.numbers(name))):
                return np.nan
        return h5py.AttributeManager(h5py.HLObject(self._owner))[name]

    def numbers(self, name: str) -> list[float]:
        """Read an attribute that holds numbers, in half the time."""
        attribute = h5py.h5a.open(self._owner, name.encode())
        # h5py does not check that the array is large enough.
        values = np.empty(math.prod(attribute.shape))
        attribute.read(values, h5py.h5t.NATIVE_DOUBLE)
        return list(map(float, values))


def _variables(
    source: Source, file: Any, path: str, is_wanted: Callable[[str], bool] = bool
) -> dict[str, Variable]:
    group = file[path]
    owner = group.id
    members = {name: _member(source, owner, name) for name in group if is_wanted(name)}
    datasets = {name: each for name, each in members.items() if type(each) is h5py.h5d.DatasetID}
    # Asking HDF5 for an object's name searches the whole file.
    described = {name: _Attributes(dataset) for name, dataset in datasets.items()}
    scale_names = {datasets[name]: name for name, each in described.items() if "CLASS" in each}
    dims_by_ids: dict[object, list[str]] = {}
    variables = {}
    for name, dataset in datasets.items():
        attributes, array = described[name], _sliceable(source, f"{path}/{name}", dataset)
        if "DIMENSION_LIST" in attributes:
            # Following references is slow, and NetCDF's own numbers show where they repeat.
            has_ids = "_Netcdf4Coordinates" in attributes
            ids = (*attributes.numbers("_Netcdf4Coordinates"), *array.shape) if has_ids else name
            if ids not in dims_by_ids:
                scales = [group[references[0]] for references in attributes["DIMENSION_LIST"]]
                dims_by_ids[ids] = [
                    scale_names.get(scale.id) or scale.name.rpartition("/")[2] for scale in scales
                ]
            dims = dims_by_ids[ids]
        elif dataset in scale_names and not _is_bare(attributes):
            dims = [name]
        elif len(array.shape) > 1:
            raise ReadError(source.path, f"the dimensions of {some_of([name])} have no names")
        else:
            continue
        variables[name] = stored_variable(source, name, array, dims, attributes)
    return variables


def _is_bare(attributes: _Attributes) -> bool:
    return "NAME" in attributes and _BARE_DIMENSION in str(attributes["NAME"])


def _sliceable(source: Source, path: str, dataset: Any) -> Sliceable:
    """Wrap a dataset. Once its file is closed, each read opens it afresh, so that none is held."""
    # h5py is slow to translate a type, either way.
    stored = h5py.h5t.NATIVE_DOUBLE if dataset.get_type() == h5py.h5t.NATIVE_DOUBLE else None
    shape, dtype = dataset.shape or (), dataset.dtype if stored is None else np.dtype(float)
    whole = tuple(slice(0, size) for size in shape)

    def read(box: Box) -> NDArray[Any]:
        if not dataset.valid:
            return np.asarray(_from_open_file(source, lambda file: file[path][box]))
        if box != whole or dtype.kind not in "iuf":
            return np.asarray(h5py.Dataset(dataset)[box])
        values = np.empty(shape, dtype)
        dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values, stored)
        return values

    size = math.prod(shape) * dtype.itemsize
    _limits.check_expansion(source.path, source.size, size)
    return Sliceable(
        shape, dtype, read, h5py.Dataset(dataset).chunks if size > _SMALL_BYTES else None
    )


def _emcee_runs(file: Any) -> list[str]:
    runs: list[str] = []
    file.visititems(lambda name, item: runs.append(name) if "nwalkers" in item.attrs else None)
    return runs


def _read_emcee(source: Source, file: Any, runs: Sequence[str], options: Options) -> Draws:
    if len(runs) > 1:
        raise ReadError(
            source.path,
            f"it holds {len(runs)} emcee runs ({some_of(runs)}); "
            "in Python, pass emcee.backends.HDFBackend(path, name=...) for one of them",
        )
    path, steps = f"{runs[0]}/chain", int(file[runs[0]].attrs["iteration"])
    chain = stored_variable(source, path, _sliceable(source, path, file[path].id), (), {}).array
    allocated, walkers, parameters = chain.shape
    if not 0 < steps <= allocated:
        raise ReadError(
            source.path, f"the emcee run has {steps:,} steps, and room for {allocated:,}"
        )
    _limits.check_columns(source.path, parameters)
    # A running emcee may have counted a step that is not yet in the file, and so reads as zeros.
    if 1 < steps < allocated and not chain.read((slice(steps - 1, steps),)).all():
        steps -= 1
    chain = replace(chain, shape=(steps, walkers, parameters)).transpose([1, 0, 2])
    store = store_of(chain, None if chain.nbytes <= options.resident_bytes else options.block_bytes)
    provenance = emcee_provenance(walkers, steps, allocated, (source.path,))
    return Draws(store, unnamed(parameters), provenance=provenance)
