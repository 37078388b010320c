"""A fit's file of true values, and its ranks as a row keeps them."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from mixwell._base.errors import InputError, ReadError
from mixwell._base.strict_json import json_numbers
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.names import matches, stems
from mixwell.io._streams import open_stream
from mixwell.sbc._ranks import LEVELS, Ranked
from mixwell.sbc._truth import by_name, matched

_MAX_BYTES = 16 << 20
# A row holds their ranks, and a line of a result file has a limit.
_MAX_VARIABLES = 50_000
FIGURES = Ranked._fields[1:]
# Rows of 0.2.0 lack these.
_ADDED = ("ties", "width", "covered")
_RANKS = frozenset([*range(LEVELS), None])


def read_truth(path: str, whole: Draws, chosen: Draws, options: Mapping[str, Any]) -> FloatArray:
    """Give a true value, or NaN, for each chosen variable. The selection covers the file too."""
    chosen_names = {*chosen.names, *stems(chosen.names)}
    whole_names = {*whole.names, *stems(whole.names)}

    def is_wanted(name: str) -> bool:
        if name in whole_names or options["variables"] is not None:
            return name in chosen_names
        return not any(matches([name], pattern) for pattern in options["exclude"])

    try:
        given = by_name(_load(path)) or {}
        truth = {name: value for name, value in given.items() if is_wanted(name)}
        values = dict(zip(whole.names, matched(whole, truth).values, strict=True))
    except InputError as error:
        raise ReadError(path, str(error)) from None
    kept = np.array([values[name] for name in chosen.names])
    if not 0 < (count := np.count_nonzero(~np.isnan(kept))) <= _MAX_VARIABLES:
        raise ReadError(path, f"it covers {count:,} variables; choose 1 to {_MAX_VARIABLES:,}")
    return kept


def _load(path: str) -> dict[str, Any]:
    with open_stream(path) as stream:
        content = stream.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise ReadError(path, f"it is larger than the limit of {_MAX_BYTES >> 20} MiB")
    try:
        truth = json.loads(content)
    except json.JSONDecodeError as error:
        raise ReadError(path, f"it is not JSON ({error.msg})", error.lineno) from None
    except (ValueError, RecursionError):
        raise ReadError(path, "it is not JSON text") from None
    if not isinstance(truth, dict):
        raise ReadError(path, 'it is not an object of true values, such as {"mu": 1.5}')
    return truth


def as_cell(placed: Ranked, alpha: float, fixed: bool) -> dict[str, Any]:
    variable, *figures = placed
    columns = [list(variable), *map(json_numbers, figures)]
    return dict(zip(Ranked._fields, columns, strict=True)) | {"alpha": alpha, "fixed": fixed}


class ParsedCell(dict[str, Any]):
    """A stored cell that has been checked, with the arrays that checking it gave."""

    def __init__(self, cell: Mapping[str, Any]) -> None:
        super().__init__(cell)
        self.names, self.table = _arrays(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _arrays(cell: Mapping[str, Any]) -> tuple[tuple[str, ...], FloatArray]:
    """Give the variables, and their `FIGURES` as (figure, variable).

    Raise KeyError, TypeError or ValueError for what `as_cell` did not write.
    """
    names = tuple(cell["variable"])
    unknown = [np.nan] * len(names)
    lists = [cell.get(name, unknown) if name in _ADDED else cell[name] for name in FIGURES]
    table = np.array(lists, dtype=float)
    if not (
        set(map(type, names)) == {str}
        and table.shape == (len(FIGURES), len(set(names))) == (len(FIGURES), len(names))
        and _RANKS.issuperset(cell["rank"])
        and 0 < cell["alpha"] < 1
        and isinstance(cell["fixed"], bool)
    ):
        raise ValueError
    return names, table
