"""InferenceData in Zarr, format 2 or 3, as a folder or a zip file."""

import base64
import os
import weakref
import zipfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.cached import cached_property
from mixwell._base.errors import ReadError
from mixwell._base.extras import require
from mixwell._base.text import some_of
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell.io import _labelled, _limits
from mixwell.io._archives import check_chunks, members
from mixwell.io._combine import combine
from mixwell.io._options import Options
from mixwell.io._sliced import Box, Sliceable
from mixwell.io._source import Source
from mixwell.io._streams import library_errors
from mixwell.io._variables import SampleAxes, Variable, stored_variable

zarr = require("zarr", "io", "reading Zarr")

_METADATA = ("zarr.json", ".zgroup", ".zarray")


def read(sources: Sequence[Source], options: Options) -> Draws:
    share = options.share(len(sources))
    return combine([_read_store(source, share) for source in sources], options)


class _Hierarchy:
    """The groups and arrays of one store."""

    def __init__(self, source: Source) -> None:
        self.source, self._is_folder = source, Path(source.path).is_dir()
        self._roots: dict[int, Any] = {}
        self._chunks = self._bytes = 0
        self._nodes: set[PurePosixPath] = set()
        self._top = PurePosixPath()
        if not self._is_folder:
            with zipfile.ZipFile(source.path) as archive:
                names = [member.filename for member in members(archive)]
            self._nodes = {PurePosixPath(name).parent for name in names if name.endswith(_METADATA)}
            # Zipping a folder puts its name before every path.
            self._top = min(self._nodes, key=lambda node: len(node.parts))

    @property
    def root(self) -> Any:
        """Each process opens its own, since a fork would share its place in a zip file."""
        if (process := os.getpid()) not in self._roots:
            # A store object keeps zarr from taking the path for a URL.
            if self._is_folder:
                store = zarr.storage.LocalStore(self.source.path, read_only=True)
            else:
                store = zarr.storage.ZipStore(self.source.path, mode="r")
            top = "/".join(self._top.parts)
            self._roots[process] = zarr.open_group(
                store, mode="r", path=top, use_consolidated=False
            )
            weakref.finalize(self, store.close)
        return self._roots[process]

    def group(self, name: str) -> Any:
        """Open a group, or return None if there is none. One that is damaged raises."""
        is_there = Path(self.source.path, name).exists() or self._top / name in self._nodes
        return self.root[name] if is_there else None

    def variables(self, name: str, is_wanted: Callable[[str], bool] = bool) -> dict[str, Variable]:
        """Open a group's arrays by name, since zarr's own listing passes over a damaged one."""
        group = self.root[name] if name else self.root
        found = {key: group[key] for key in sorted(self._children(name)) if is_wanted(key)}
        return {
            key: self._variable(f"{name}/{key}".lstrip("/"), member)
            for key, member in found.items()
            if isinstance(member, zarr.Array)
        }

    def _children(self, name: str) -> list[str]:
        if self._is_folder:
            paths = [path for path in Path(self.source.path, name).iterdir() if path.is_dir()]
            return [path.name for path in paths if _is_member(path)]
        parent = self._top / name
        return [node.name for node in self._nodes if node.parent == parent and node != parent]

    def _variable(self, path: str, array: Any) -> Variable:
        name, attributes = path.rpartition("/")[2], array.metadata.attributes
        dims = getattr(array.metadata, "dimension_names", None) or attributes.get(
            "_ARRAY_DIMENSIONS", ()
        )
        if len(dims) != array.ndim:
            raise ReadError(self.source.path, f"the dimensions of {some_of([name])} have no names")
        opener = os.getpid()

        def read(box: Box) -> NDArray[Any]:
            return np.asarray((array if os.getpid() == opener else self.root[path])[box])

        sliceable = Sliceable(tuple(array.shape), np.dtype(array.dtype), read, array.chunks)
        self._chunks, self._bytes = self._chunks + array.nchunks, self._bytes + sliceable.nbytes
        check_chunks(self.source.path, self._chunks, self._bytes)
        if sliceable.nbytes > _limits.UNCHECKED_EXPANSION_BYTES:
            _limits.check_expansion(self.source.path, self._size, sliceable.nbytes)
        return stored_variable(self.source, name, sliceable, dims, _with_fill_value(array))

    @cached_property
    def _size(self) -> int:
        files = (path for path in Path(self.source.path).rglob("*") if path.is_file())
        return self.source.size or sum(path.stat().st_size for path in files)


def _is_member(folder: Path) -> bool:
    """Tell an array named like posterior's `.log_weight` from a folder that a tool hid there."""
    return folder.name[0] != "." or any((folder / name).exists() for name in _METADATA)


def _with_fill_value(array: Any) -> Mapping[str, Any]:
    """Give the attributes, with the mark for a missing value as NetCDF would hold it."""
    attributes = dict(array.metadata.attributes)
    # Format 2 keeps it here. Zero is only zarr's own default.
    if array.metadata.zarr_format == 2 and array.fill_value:
        attributes["_FillValue"] = array.fill_value
    elif array.dtype.kind == "f" and isinstance(text := attributes.get("_FillValue"), str):
        attributes["_FillValue"] = np.frombuffer(base64.b64decode(text), "<f8")
    return attributes


def _read_store(source: Source, options: Options) -> Draws:
    with library_errors(source.path, source.format):
        store = _Hierarchy(source)
        root, posterior, stats = store.root, store.group("posterior"), store.group("sample_stats")
        variables = store.variables("" if posterior is None else "posterior")
        if posterior is None and not variables:
            groups = some_of(sorted(root.group_keys()), 6) or "nothing"
            raise ReadError(source.path, f"it has no posterior group; it holds {groups}")
        nodes = [node for node in (root, posterior, stats) if node is not None]
        fit = _labelled.Fit(
            variables,
            {} if stats is None else store.variables("sample_stats", _labelled.is_needed_statistic),
            {key: value for node in nodes for key, value in node.attrs.items()},
            partial(_log_likelihood, source, options),
            is_declared=posterior is not None,
        )
        return _labelled.from_file(fit, Provenance("Zarr", (source.path,)), options)


def _log_likelihood(source: Source, options: Options, axes: SampleAxes) -> Draws | None:
    with library_errors(source.path, source.format):
        store = _Hierarchy(source)

        def group_named(name: str) -> dict[str, Variable] | None:
            return None if store.group(name) is None else store.variables(name)

        return _labelled.likelihood_from_file(group_named, axes, source.path, options)
