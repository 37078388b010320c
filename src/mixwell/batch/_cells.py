"""Rows as plain values, and back, with their types checked."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any, Literal, TypeAlias, TypeVar, get_args

from mixwell._base.strict_json import dumps, json_number
from mixwell._base.text import some_of
from mixwell.batch._rows import SCHEMA, FitRow, VariableRow
from mixwell.batch._truths import ParsedCell

Row = TypeVar("Row", FitRow, VariableRow)
Kind: TypeAlias = Literal[
    "name", "text", "verdict", "list", "int", "float", "flag", "object", "ranks", "paths"
]
Cells: TypeAlias = dict[str, Any]

_VERDICT = FitRow.__annotations__["verdict"]
_KINDS: dict[object, Kind] = {
    str: "name",
    str | None: "text",
    _VERDICT: "verdict",
    tuple[str, ...]: "list",
    int: "int",
    int | None: "int",
    float | None: "float",
    bool: "flag",
    dict[str, Any] | None: "object",
}


COLUMNS: dict[type, dict[str, Kind]] = {
    row_type: {field.name: _KINDS[field.type] for field in fields(row_type)}
    for row_type in (FitRow, VariableRow)
}
COLUMNS[FitRow] |= {"calibration": "ranks", "exact_paths": "paths"}


def stored_cells(row: FitRow | VariableRow) -> Cells:
    """CSV and Parquet escape some characters, so paths that hold any are also stored as JSON."""
    if isinstance(row, VariableRow):
        return vars(row)
    paths = [row.path, *row.files]
    is_plain = "".join(paths).isprintable() and not row.path.startswith("'")
    return vars(row) | {"exact_paths": None if is_plain else dumps(paths)}


def json_cells(row: FitRow | VariableRow) -> Cells:
    return {
        name: json_number(value) if isinstance(value, float) else value
        for name, value in stored_cells(row).items()
    }


def as_row(row_type: type[Row], cells: object) -> Row:
    """Build a row from what a file holds, or raise ValueError with the cause."""
    kinds = COLUMNS[row_type]
    if not isinstance(cells, Mapping) or not {"path", "fingerprint", "schema"} <= cells.keys():
        raise ValueError("it is not a result file of mixwell batch")
    if str(cells["schema"]) != str(SCHEMA):
        raise ValueError(
            f"its schema is {cells['schema']!r:.20}, but this version of mixwell reads {SCHEMA}"
        )
    if cells.keys() != kinds.keys() and (difference := column_difference(cells, kinds)):
        raise ValueError(difference)
    values: dict[str, Any] = {}
    try:
        for name, cell in cells.items():
            parse, is_optional = _PARSERS[kinds[name]]
            values[name] = None if is_optional and (cell is None or cell == "") else parse(cell)
    except (TypeError, ValueError, OverflowError, LookupError, RecursionError):
        raise ValueError(f"its {name} cannot be {cell!r:.40}") from None
    if exact := values.pop("exact_paths", None):
        values |= {"path": exact[0], "files": exact[1:]}
    return row_type(**values)


def column_difference(found: Iterable[str], kinds: Mapping[str, Kind]) -> str | None:
    """Say how columns differ from ours, of which those after `schema` may be missing."""
    expected, names = list(kinds), list(found)
    if missing := [name for name in expected[: expected.index("schema")] if name not in names]:
        return f"it lacks the columns {some_of(missing)}"
    if added := [name for name in names if name not in kinds]:
        return f"it has columns that mixwell batch does not write: {some_of(added)}"
    return None


def _name(cell: object) -> str:
    if not isinstance(cell, str):
        raise TypeError
    return cell


def _verdict(cell: object) -> object:
    if cell not in get_args(_VERDICT):
        raise ValueError
    return cell


def _list(cell: object) -> tuple[str, ...]:
    if not isinstance(cell, list):
        raise TypeError
    return tuple(map(_name, cell)) if cell else ()


def _flag(cell: object) -> bool:
    return {"true": True, "false": False}[str(cell).lower()]


def _object(cell: object) -> dict[str, Any]:
    content = json.loads(cell) if isinstance(cell, str) else cell
    if not isinstance(content, dict):
        raise TypeError
    return content


# Each kind's parser, and whether its cell may be empty.
_PARSERS: dict[Kind, tuple[Callable[[Any], Any], bool]] = {
    "name": (_name, False),
    "text": (_name, True),
    "verdict": (_verdict, False),
    "list": (_list, False),
    "int": (int, True),
    "float": (float, True),
    "flag": (_flag, False),
    "object": (_object, True),
    "ranks": (lambda cell: ParsedCell(_object(cell)), True),
    "paths": (lambda cell: _list(json.loads(cell)), True),
}
