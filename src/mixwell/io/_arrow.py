"""Parquet files and Arrow tables."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.extras import require
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.store import ArrayStore
from mixwell.io import _limits
from mixwell.io._columns import table_roles
from mixwell.io._combine import combine
from mixwell.io._formats import PARQUET
from mixwell.io._options import Options
from mixwell.io._source import Source
from mixwell.io._streams import library_errors
from mixwell.io._tables import blaming, from_columns


def read(sources: Sequence[Source], options: Options) -> Draws:
    share = options.share(len(sources))
    return combine([_read_file(source, share) for source in sources], options)


def has_chain_column(path: str) -> bool:
    with _open(path) as file, blaming(path):
        return "chain" in table_roles(_stripped(file.schema_arrow.names), ()).keys


def from_table(table: Any) -> Draws:
    """Convert a pyarrow table."""
    return _from_arrow(
        table.schema,
        table.num_rows,
        lambda positions: table.select(positions).columns,
        Provenance("Arrow table"),
        Options(),
    )


def _open(path: str) -> Any:
    parquet = require("pyarrow.parquet", "io", "reading Parquet")
    with library_errors(path, PARQUET):
        return parquet.ParquetFile(path)


def _read_file(source: Source, options: Options) -> Draws:
    file, path = _open(source.path), source.path
    with library_errors(path, PARQUET):
        schema, rows = file.schema_arrow, file.metadata.num_rows
    _limits.check_columns(path, len(schema))
    _limits.check_expansion(path, source.size, rows * len(schema))
    names = schema.names

    def fetch(positions: Sequence[int]) -> list[Any]:
        wanted = [names[position] for position in positions]
        with library_errors(path, PARQUET):
            table = file.read(wanted, use_threads=options.threads > 1)
            if table.num_rows != rows:
                raise ReadError(path, f"it holds {table.num_rows:,} rows, but claims {rows:,}")
            return [table.column(name) for name in wanted]

    draws = _from_arrow(schema, rows, fetch, Provenance(PARQUET, (path,)), options)
    if 8 * math.prod(draws.shape) <= options.resident_bytes:
        draws.store = ArrayStore(draws.to_numpy())
        file.close()
    return draws


def _from_arrow(
    schema: Any,
    rows: int,
    fetch: Callable[[Sequence[int]], list[Any]],
    provenance: Provenance,
    options: Options,
) -> Draws:
    arrow = require("pyarrow", "io", "reading Arrow tables")
    kinds = arrow.types
    numeric = (
        kinds.is_floating,
        kinds.is_integer,
        kinds.is_boolean,
        kinds.is_decimal,
        kinds.is_null,
    )
    types = schema.types
    text = {place for place, kind in enumerate(types) if not any(test(kind) for test in numeric)}

    def numbers(positions: Sequence[int]) -> list[FloatArray]:
        return [
            np.asarray(column.cast(arrow.float64(), safe=False).to_numpy())
            for column in fetch(positions)
        ]

    def labels(position: int) -> list[object]:
        return list(fetch([position])[0].to_pylist())

    return from_columns(_stripped(schema.names), text, rows, numbers, labels, provenance, options)


def _stripped(names: Sequence[str]) -> list[str]:
    return [name.strip() for name in names]
