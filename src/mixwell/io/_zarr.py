"""InferenceData in Zarr, format 2 or 3, as a folder or a zip file."""

import weakref
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from mixwell._base.errors import ReadError
from mixwell._base.extras import require
from mixwell._base.text import some_of
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell.io import _labelled
from mixwell.io._archives import members
from mixwell.io._combine import combine
from mixwell.io._labelled import Variable, stored_variable
from mixwell.io._options import Options
from mixwell.io._source import Source
from mixwell.io._streams import library_errors

_METADATA = ("zarr.json", ".zgroup", ".zarray")


def read(sources: Sequence[Source], options: Options) -> Draws:
    share = options.share(len(sources))
    return combine([_read_store(source, share) for source in sources], options)


def _read_store(source: Source, options: Options) -> Draws:
    zarr = require("zarr", "io", "reading Zarr")
    with library_errors(source.path, source.format):
        if Path(source.path).is_dir():
            files = [path for path in Path(source.path).rglob("*") if path.is_file()]
            source = replace(source, size=sum(path.stat().st_size for path in files))
            names = [path.relative_to(source.path).as_posix() for path in files]
            # A store object keeps zarr from taking the path for a URL.
            store = zarr.storage.LocalStore(source.path, read_only=True)
        else:
            with zipfile.ZipFile(source.path) as archive:
                names = [member.filename for member in members(archive)]
            store = zarr.storage.ZipStore(source.path, mode="r")
        nodes = {path.parent for path in map(PurePosixPath, names) if path.name in _METADATA}
        # Zipping a folder puts its name before every path.
        top = min(nodes, key=lambda node: len(node.parts))
        root = zarr.open_group(store, mode="r", path="/".join(top.parts), use_consolidated=False)
        if top / "posterior" not in nodes and not any(True for _ in root.array_keys()):
            groups = some_of(sorted(root.group_keys()), 6) or "nothing"
            raise ReadError(source.path, f"it has no posterior group; it holds {groups}")
        posterior = _variables(source, root["posterior"] if top / "posterior" in nodes else root)
        stats = _variables(source, root["sample_stats"]) if top / "sample_stats" in nodes else {}
        draws = _labelled.from_file(posterior, stats, Provenance("Zarr", (source.path,)), options)
    weakref.finalize(draws.store, store.close)
    return draws


def _variables(source: Source, group: Any) -> dict[str, Variable]:
    variables = {}
    for name, array in sorted(group.arrays(), key=lambda item: item[0]):
        attributes = dict(array.attrs)
        # Format 2 keeps the mark for a missing value here. Zero is only zarr's own default.
        if array.metadata.zarr_format == 2 and array.fill_value:
            attributes["_FillValue"] = array.fill_value
        dims = getattr(array.metadata, "dimension_names", None) or attributes.get(
            "_ARRAY_DIMENSIONS", ()
        )
        if len(dims) != array.ndim:
            raise ReadError(source.path, f"the dimensions of {some_of([name])} have no names")
        variables[name] = stored_variable(source, array, dims, attributes)
    return variables
