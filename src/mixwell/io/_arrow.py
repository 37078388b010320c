"""Parquet files and Arrow tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.extras import require
from mixwell._base.types import FloatArray
from mixwell._draws.arrays import require_exact
from mixwell._draws.draws import Draws
from mixwell._draws.names import element_names
from mixwell._draws.provenance import Provenance
from mixwell._draws.store import ArrayStore, JoinedStore
from mixwell.io import _limits
from mixwell.io._column_store import ragged_column
from mixwell.io._columns import table_fields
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
        return "chain" in table_fields(_stripped(file.schema_arrow.names), ()).keys


def from_table(table: Any, options: Options) -> Draws:
    """Convert a pyarrow table, or anything that pyarrow can make one of."""
    if not isinstance(table, _pyarrow().Table):
        table = _pyarrow().table(table)
    return _from_arrow(
        table.schema,
        table.num_rows,
        lambda positions: list(map(table.column, positions)),
        Provenance("Arrow table"),
        options,
    )


def _open(path: str) -> Any:
    parquet = require("pyarrow.parquet", "io", "reading Parquet")
    with library_errors(path, PARQUET):
        return parquet.ParquetFile(path)


def _read_file(source: Source, options: Options) -> Draws:
    file, path = _open(source.path), source.path
    with library_errors(path, PARQUET):
        schema, rows = file.schema_arrow, file.metadata.num_rows
        cells = rows * len(schema)
        if any(kind.num_fields or hasattr(kind, "storage_type") for kind in schema.types):
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            cells = sum(
                each.column(i).num_values for each in groups for i in range(each.num_columns)
            )
    _limits.check_columns(path, len(schema))
    _limits.check_expansion(path, source.size, cells)
    names = schema.names

    def fetch(positions: Sequence[int]) -> list[Any]:
        wanted = [names[position] for position in positions]
        with library_errors(path, PARQUET):
            table = file.read(wanted, use_threads=options.threads > 1)
            if table.num_rows != rows:
                raise ReadError(path, f"it holds {table.num_rows:,} rows, but claims {rows:,}")
            return [table.column(name) for name in wanted]

    draws = _from_arrow(schema, rows, fetch, Provenance(PARQUET, (path,)), options)
    if (
        8 * math.prod(draws.shape) <= options.resident_bytes
        and draws.n_variables
        and not draws.surplus
    ):
        draws = draws.replace(JoinedStore([ArrayStore(block) for _, block in draws.blocks()]))
        file.close()
    return draws


def _from_arrow(
    schema: Any,
    rows: int,
    fetch: Callable[[Sequence[int]], list[Any]],
    provenance: Provenance,
    options: Options,
) -> Draws:
    """Read columns of scalars when they are needed, and those of lists or structs at once."""
    columns: list[str] = []
    # For each of `columns`, its position in the schema or else its values.
    origins: list[int | FloatArray] = []
    text, singles = set(), set[int]()
    for position, (name, kind) in enumerate(
        zip(_stripped(schema.names), schema.types, strict=True)
    ):
        is_number, first = _is_number(kind), len(columns)
        if not is_number and _holds_numbers(kind):
            with blaming(next(iter(provenance.paths), None)):
                for part, values in _scalars(name, fetch([position])[0].combine_chunks(), rows):
                    columns.append(part)
                    origins.append(values)
            singles.update(range(first, len(columns)) if _is_single(kind) else ())
            continue
        if not is_number:
            text.add(first)
        elif _is_single(kind):
            singles.add(first)
        columns.append(name)
        origins.append(position)

    def numbers(positions: Sequence[int]) -> list[FloatArray]:
        wanted = [origins[position] for position in positions]
        fetched = iter(fetch([origin for origin in wanted if isinstance(origin, int)]))
        with blaming(next(iter(provenance.paths), None)):
            return [
                _floats(next(fetched), columns[position]) if isinstance(origin, int) else origin
                for position, origin in zip(positions, wanted, strict=True)
            ]

    def labels(position: int) -> list[object]:
        return list(fetch([int(origins[position])])[0].to_pylist())

    return from_columns(columns, text, rows, numbers, labels, provenance, options, singles)


@cache
def _pyarrow() -> Any:
    return require("pyarrow", "io", "reading Arrow tables")


def _is_number(kind: Any) -> bool:
    types = _pyarrow().types
    return bool(
        types.is_floating(kind)
        or types.is_integer(kind)
        or types.is_boolean(kind)
        or types.is_decimal(kind)
        or types.is_null(kind)
    )


def _is_single(kind: Any) -> bool:
    return bool(_pyarrow().types.is_float32(kind)) or (
        _is_list(kind) and _is_single(kind.value_type)
    )


def _is_list(kind: Any) -> bool:
    types = _pyarrow().types
    tests = (types.is_list, types.is_large_list, types.is_fixed_size_list)
    return any(test(kind) for test in (*tests, types.is_list_view, types.is_large_list_view))


def _holds_numbers(kind: Any) -> bool:
    if _is_number(kind):
        return True
    if _pyarrow().types.is_struct(kind := getattr(kind, "storage_type", kind)):
        return any(_holds_numbers(field.type) for field in kind)
    return _is_list(kind) and _holds_numbers(kind.value_type)


def _scalars(
    name: str, array: Any, rows: int, shape: tuple[int, ...] = ()
) -> Iterator[tuple[str, FloatArray]]:
    """Take nested lists and structs apart. `array` holds a value of `shape` for each row."""
    if not rows or not _holds_numbers(array.type):
        return
    array = getattr(array, "storage", array)
    if _is_number(array.type):
        names = element_names(name, [range(size) for size in shape])
        yield from zip(names, _floats(array, name).reshape(rows, -1).T, strict=True)
    elif not _is_list(array.type):
        for field, child in zip(array.type, array.flatten(), strict=True):
            yield from _scalars(f"{name}/{field.name}", child, rows, shape)
    elif len(sizes := array.value_lengths().unique()) > 1 or array.null_count:
        raise ragged_column(name)
    elif size := sizes[0].as_py():
        _limits.check_elements(name, math.prod(shape) * size)
        yield from _scalars(name, array.flatten(), rows, (*shape, size))


def _floats(column: Any, name: str) -> FloatArray:
    arrow = _pyarrow()
    if column.type != arrow.float64():
        if arrow.types.is_integer(column.type):
            require_exact(np.asarray(column.drop_null()), name)
        column = column.cast(arrow.float64(), safe=False)
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _stripped(names: Sequence[str]) -> list[str]:
    return [name.strip() for name in names]
