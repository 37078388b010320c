"""Rows in JSON Lines, CSV and Parquet, a few at a time."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from mixwell._base.extras import require
from mixwell._base.strict_json import dumps
from mixwell._base.text import spreadsheet_text
from mixwell.batch._cells import Cells, Kind, column_difference, json_cells, stored_cells
from mixwell.batch._rows import FitRow, VariableRow

Kinds = Mapping[str, Kind]
Rows = Iterable[FitRow | VariableRow]

_MAX_LINE = 16 << 20
_ROWS_AT_ONCE = 500
_BYTES_PER_GROUP = 4 << 20


class Format(NamedTuple):
    """`read` yields each row's line number, if it has one, and its cells."""

    read: Callable[[Path, Kinds], Iterator[tuple[int | None, object]]]
    write: Callable[[Path, Kinds, Rows], None]


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        while line := file.readline(_MAX_LINE):
            if len(line) == _MAX_LINE:
                raise ValueError(f"a line is longer than {_MAX_LINE >> 20} MiB")
            yield line


def _read_jsonl(path: Path, _: Kinds) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(_lines(path), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                yield number, None


def _write_jsonl(path: Path, _: Kinds, rows: Rows) -> None:
    with path.open("w", encoding="ascii", newline="") as file:
        file.writelines(dumps(json_cells(row)) + "\n" for row in rows)


def _read_csv(path: Path, kinds: Kinds) -> Iterator[tuple[int, object]]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
    reader = csv.reader(_lines(path))
    records = (record for record in reader if any(record))
    header = next(records, None)
    if header is None:
        return
    is_ours = not column_difference(header, kinds)
    lists = [name for name in header if kinds.get(name) == "list"]
    for record in records:
        is_ours = True
        if len(record) != len(header):
            yield reader.line_num, None
        plain = [_unguarded(cell) if cell[:1] == "'" else cell for cell in record]
        cells: Cells = dict(zip(header, plain, strict=False))
        for name in lists:
            with suppress(ValueError, RecursionError):
                cells[name] = [] if cells[name] == "[]" else json.loads(cells[name])
        yield reader.line_num, cells
    if not is_ours:
        yield 1, None


def _unguarded(cell: str) -> str:
    """Take off the mark that keeps a spreadsheet from reading text as a formula."""
    return cell[1:] if spreadsheet_text(cell[1:]) == cell else cell


def _write_csv(path: Path, kinds: Kinds, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(kinds)
        writer.writerows(map(_to_csv, json_cells(row).values(), kinds.values()) for row in rows)


def _to_csv(cell: Any, kind: Kind) -> object:
    if kind in ("list", "flag") or isinstance(cell, dict):
        return dumps(cell)
    return spreadsheet_text(cell) if kind in ("name", "text") and cell else cell


def parquet_module() -> Any:
    return require("pyarrow.parquet", "io", "a Parquet result file")


def _read_parquet(path: Path, kinds: Kinds) -> Iterator[tuple[None, object]]:
    with path.open("rb") as file:
        # Buffering ahead would come to hold the whole file.
        table = parquet_module().ParquetFile(file, pre_buffer=False)
        names = table.schema_arrow.names
        if "fingerprint" not in names or (
            not table.metadata.num_rows and column_difference(names, kinds)
        ):
            yield None, None
        for rows in table.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            yield from ((None, cells) for cells in rows.to_pylist())


def _write_parquet(path: Path, kinds: Kinds, rows: Rows) -> None:
    parquet = parquet_module()
    import pyarrow as pa

    types = {"int": pa.int64(), "float": pa.float64(), "flag": pa.bool_()}
    types["list"] = pa.list_(pa.string())
    schema = pa.schema({name: types.get(kind, pa.string()) for name, kind in kinds.items()})
    cells = map(_arrow_cells, rows)
    with path.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
        group = schema.empty_table()
        while some := list(islice(cells, _ROWS_AT_ONCE)):
            if group.nbytes >= _BYTES_PER_GROUP:
                writer.write_table(group)
                group = schema.empty_table()
            group = pa.concat_tables([group, pa.Table.from_pylist(some, schema)])
        writer.write_table(group)


def _arrow_cells(row: FitRow | VariableRow) -> Cells:
    return {name: _encodable(cell) for name, cell in stored_cells(row).items()}


def _encodable(cell: Any) -> Any:
    """Escape the bytes of a file name that are not UTF-8, which Arrow's strings cannot hold."""
    if isinstance(cell, dict):
        return dumps(cell)
    if isinstance(cell, tuple):
        return list(map(_encodable, cell))
    if isinstance(cell, str) and not cell.isascii():
        return cell.encode(errors="backslashreplace").decode()
    return cell


FORMATS = {
    ".jsonl": Format(_read_jsonl, _write_jsonl),
    ".csv": Format(_read_csv, _write_csv),
    ".parquet": Format(_read_parquet, _write_parquet),
}
