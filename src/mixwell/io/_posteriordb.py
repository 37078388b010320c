"""posteriordb's reference draws: a JSON list of chains, each mapping names to lists of draws."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.text import counted, shorten
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell.io._archives import members
from mixwell.io._combine import combine
from mixwell.io._formats import JSON
from mixwell.io._limits import MAX_JSON_BYTES
from mixwell.io._options import Options
from mixwell.io._source import Source
from mixwell.io._streams import library_errors, open_stream
from mixwell.io._tables import from_columns


def read(sources: Sequence[Source], options: Options) -> Draws:
    parts = [
        _chain(source.path, number, chain, options)
        for source in sources
        for number, chain in enumerate(_load(source), 1)
    ]
    draws = combine(parts, options)
    paths = tuple(source.path for source in sources)
    return draws.replace(provenance=replace(draws.provenance, paths=paths, warmup_unmarked=False))


def _load(source: Source) -> list[object]:
    with library_errors(source.path, JSON):
        if zipfile.is_zipfile(source.path):
            with zipfile.ZipFile(source.path) as archive, archive.open(members(archive)[0]) as file:
                text = file.read(MAX_JSON_BYTES + 1)
        else:
            with open_stream(source.path) as stream:
                text = stream.read(MAX_JSON_BYTES + 1)
        if len(text) > MAX_JSON_BYTES:
            raise ReadError(
                source.path, f"it is over the limit of {MAX_JSON_BYTES >> 20} MiB for JSON"
            )
        chains = json.loads(text)
    if not isinstance(chains, list) or not chains:
        raise ReadError(source.path, "it is JSON, but not a list of chains")
    return chains


def _chain(path: str, number: int, chain: object, options: Options) -> Draws:
    if not isinstance(chain, dict) or not chain:
        raise ReadError(path, f"chain {number} does not map names to lists of draws")
    columns = [
        _column(path, f"{shorten(name, 40)} in chain {number}", chain[name]) for name in chain
    ]
    for name, column in zip(chain, columns, strict=True):
        if len(column) != len(columns[0]):
            raise ReadError(
                path,
                f"{shorten(name, 40)} has {counted(len(column), 'draw')} in chain {number}, "
                f"but the first variable has {len(columns[0]):,}",
            )
    return from_columns(
        list(chain),
        (),
        len(columns[0]),
        lambda positions: [columns[position] for position in positions],
        columns.__getitem__,
        Provenance("posteriordb JSON", (path,)),
        options,
    )


def _column(path: str, label: str, values: object) -> FloatArray:
    try:
        if (column := np.array(values, dtype=np.float64)).ndim == 1:
            return column
    except (TypeError, ValueError, OverflowError):
        pass
    raise ReadError(path, f"{label} is not a list of numbers")
