"""The table of estimates and diagnostics for every variable."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base import text
from mixwell._base.arguments import name_list
from mixwell._base.cached import cached_property
from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.strict_json import json_numbers
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.statistics import TAIL_ESS, Statistic
from mixwell._draws.draws import Draws
from mixwell._draws.names import columns_by_pattern
from mixwell._draws.roles import set_aside_notes

COLUMNS = (
    *("mean", "sd", "q5", "median", "q95"),
    *("mcse_mean", "ess_bulk", "ess_tail", "rhat", "rhat_inf"),
)

# In the order that lets the kernel load each transformed series once.
STATISTICS = {
    **{name: Statistic(name) for name in ("is_finite", "is_constant", "mean", "sd", "mcse_mean")},
    "ess_tail": TAIL_ESS,
    "q5": Statistic("quantile", 0.05),
    "q95": Statistic("quantile", 0.95),
    **{
        name: Statistic(name)
        for name in ("median", "rhat_inf", "ess_bulk", "ess_is_capped", "rhat")
    },
}

WEIGHTED_NOTE = "Estimates, ESS and MCSE honour the importance weights; R-hat does not need them."
_SHOWN_ROWS, _DIGITS = 40, 4
_ENDS = ("q", "hdi")
"""How the kinds of column begin that hold the ends of intervals."""


class Column(NamedTuple):
    """One figure for each variable, and what decides how they print."""

    values: FloatArray
    kind: str
    """The column's usual name, which its label need not be."""
    errors: FloatArray | None = None
    """Monte Carlo errors, if only the digits that they support are to be shown."""

    def at(self, rows: NDArray[np.intp]) -> "Column":
        errors = None if self.errors is None else self.errors[rows]
        return Column(self.values[rows], self.kind, errors)

    def cell(self, row: int, digits: int = _DIGITS) -> str:
        """`digits` are the significant ones of a mean, a median or the end of an interval."""
        value = float(self.values[row])
        if self.errors is not None and 0 < self.errors[row] < math.inf and math.isfinite(value):
            return text.number_within(value, self.errors[row])
        if self.kind.startswith("ess"):
            # Rounding up could show an ESS at the very limit that it fails.
            return text.number(np.floor(value), ".0f")
        if self.kind.startswith("rhat") and value < 1000:
            return text.number(value, ".3f")
        if self.kind.startswith(_ENDS) or self.kind in ("mean", "median"):
            return text.number(value, f".{digits}g")
        return text.number(value, ".2g" if self.kind.startswith("mcse") else f".{_DIGITS}g")


def _notes(
    figures: Mapping[str, FloatArray], is_short: bool, reliable_weights: bool, is_nested: bool
) -> list[str]:
    """Say for each variable why a figure is undefined or limited, if one is."""
    bulk, tail, is_capped = figures["ess_bulk"], figures["ess_tail"], figures["ess_is_capped"]
    # Most fits need no note. A constant or non-finite variable has no ESS.
    lacks_ess = np.isnan(bulk + tail)
    has_every_ess = not (is_short or np.count_nonzero(lacks_ess))
    if has_every_ess and reliable_weights and not np.count_nonzero(is_capped):
        return [""] * len(bulk)
    # Each cause overwrites those before it.
    causes: dict[str, Any] = {
        "ESS capped": is_capped == 1,
        "too few distinct draws": lacks_ess,
        # No chain is too short for the nested figures.
        "" if is_nested else "too short": is_short,
        "unreliable weights": not reliable_weights,
        "non-finite": figures["is_finite"] == 0,
        "constant": figures["is_constant"] == 1,
    }
    notes = np.array([""], object).repeat(len(bulk))
    for note, applies in causes.items():
        notes[applies] = note
    return list(notes.tolist())


class Summary:
    """A table with one row per scalar variable. `summary["rhat"]` is a column, as an array.

    `mixwell.summary` and `diagnose` make it.

    Attributes
    ----------
    names : tuple of str
        The variables, in row order.
    columns : tuple of str
    notes : tuple of str
        For each variable, why a figure is undefined or limited: "non-finite", "constant",
        "unreliable weights", "too short", "too few distinct draws" or "ESS capped". Empty if
        there is nothing to say.
    is_constant : ndarray of bool
        For each variable, whether its draws are the same, up to rounding.
    remarks : tuple of str
        Which columns were not read as variables, and whether the estimates are weighted. They
        are printed below the table.

    Examples
    --------
    >>> table = mixwell.summary({"a": [[1, 2, 3, 4], [2, 3, 4, 5]]})
    >>> table["mean"], table.row("a")["median"], table.notes
    (array([3.]), 3.0, ('too short',))
    """

    def __init__(
        self,
        names: Callable[[], Sequence[str]],
        columns: Mapping[str, Column],
        notes: Sequence[str],
        is_constant: NDArray[np.bool_],
        remarks: Sequence[str] = (),
    ) -> None:
        self._names, self._columns = names, dict(columns)
        self.notes, self.is_constant, self.remarks = tuple(notes), is_constant, tuple(remarks)

    @classmethod
    def from_statistics(
        cls,
        draws: Draws,
        figures: Mapping[str, FloatArray],
        *,
        reliable_weights: bool = True,
        is_nested: bool = False,
    ) -> "Summary":
        """Build the table from the kernel's results for `STATISTICS`."""
        notes = _notes(figures, draws.n_draws < MIN_DRAWS_FOR_ESS, reliable_weights, is_nested)
        columns = {name: Column(figures[name], name) for name in COLUMNS}
        remarks = set_aside_notes(draws.provenance)
        remarks += [] if draws.log_weights is None else [WEIGHTED_NOTE]
        return cls(draws.name_source, columns, notes, figures["is_constant"] == 1, remarks)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self._names())

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._columns)

    def __len__(self) -> int:
        return len(self.notes)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __getitem__(self, column: str) -> FloatArray:
        if column not in self._columns:
            raise KeyError(f"no column {column!r}; there are {', '.join(self._columns)}")
        return self._columns[column].values

    def __reduce__(self) -> tuple[Any, ...]:
        names = partial(tuple, self.names)
        return Summary, (names, self._columns, self.notes, self.is_constant, self.remarks)

    def row(self, name: str) -> dict[str, float]:
        """Return the figures of one variable."""
        if name not in self._row_of:
            raise KeyError(f"no variable {name!r}; there are {text.some_of(self.names)}")
        return {column: float(self[column][self._row_of[name]]) for column in self._columns}

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    def with_columns(self, columns: Mapping[str, ArrayLike]) -> "Summary":
        """Return a copy with more columns, each with one figure per variable."""
        added = {name: np.ravel(values).astype(np.float64) for name, values in columns.items()}
        for name, values in added.items():
            if len(values) != len(self):
                raise InputError(f"column {name!r} has {len(values)} figures, not {len(self)}")
        return self.showing(self._columns | {name: Column(added[name], name) for name in added})

    def showing(self, columns: Mapping[str, Column]) -> "Summary":
        """Return the same rows with other columns."""
        return Summary(self._names, columns, self.notes, self.is_constant, self.remarks)

    def to_pandas(self) -> Any:
        """Return a DataFrame indexed by variable."""
        pandas = require("pandas", "io", "Summary.to_pandas")
        return pandas.DataFrame(self._arrays(), index=pandas.Index(self.names, name="variable"))

    def to_arrow(self) -> Any:
        """Return an Arrow table whose first column is `variable`."""
        pyarrow = require("pyarrow", "io", "Summary.to_arrow")
        return pyarrow.table({"variable": pyarrow.array(self.names, "string"), **self._arrays()})

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Map each variable to its figures and its note, as strict JSON can hold them."""
        keys, columns = (*self.columns, "note"), map(json_numbers, self._arrays().values())
        rows = zip(*columns, [note or None for note in self.notes], strict=True)
        cells = (dict(zip(keys, row, strict=True)) for row in rows)
        return dict(zip(self.names, cells, strict=True))

    def _arrays(self) -> dict[str, FloatArray]:
        return {label: column.values for label, column in self._columns.items()}

    def to_text(self) -> str:
        """Return every row as aligned text. Printing a long table shows only its ends."""
        return text.table(*self.cells(range(len(self))))

    def to_markdown(self) -> str:
        """Return every row as a pipe table, with the names escaped."""
        return text.markdown_table(*self.cells(range(len(self))))

    def to_latex(self) -> str:
        """Return every row as a `tabular` for the booktabs package, with the names escaped."""
        return text.latex_table(*self.cells(range(len(self))))

    def cells(
        self, rows: Sequence[int], columns: Sequence[str] | None = None
    ) -> tuple[list[str], list[list[str]]]:
        """Format some rows for display. Returns the header and the rows, as text."""
        columns = columns or self.columns
        header = ["variable", *columns]
        body = [
            [self.names[row], *(self._columns[column].cell(row, digits) for column in columns)]
            for row, digits in zip(rows, self._digits(rows), strict=True)
        ]
        if any(self.notes[row] for row in rows):
            header.append("note")
            body = [[*cells, self.notes[row]] for cells, row in zip(body, rows, strict=True)]
        return header, body

    def _digits(self, rows: Sequence[int]) -> list[int]:
        """Give each row enough digits to show two of the gap between the ends of an interval."""
        needed = np.full(len(rows), float(_DIGITS))
        for kind in _ENDS:
            columns = [each for each in self._columns.values() if each.kind.startswith(kind)]
            if len(columns) < 2:
                continue
            ends = np.sort([each.values[list(rows)] for each in columns], axis=0)
            with np.errstate(all="ignore"):
                size, gap = np.floor(np.log10([np.abs(ends).max(axis=0), ends[-1] - ends[0]]))
                needed = np.fmax(needed, np.nan_to_num(size - gap + 2, posinf=0))
        return list(map(int, needed.clip(max=17)))

    def _abridged_cells(self) -> tuple[list[str], list[list[str]]]:
        if len(self) <= _SHOWN_ROWS:
            return self.cells(range(len(self)))
        half = _SHOWN_ROWS // 2
        header, body = self.cells([*range(half), *range(len(self) - half, len(self))])
        gap = [f"({len(self) - _SHOWN_ROWS:,} more)", *[""] * (len(header) - 1)]
        return header, [*body[:half], gap, *body[half:]]

    def __repr__(self) -> str:
        return "\n".join([text.table(*self._abridged_cells()), *map(text.printable, self.remarks)])

    def _repr_html_(self) -> str:
        remarks = (f"<p>{text.html_text(remark)}</p>" for remark in self.remarks)
        return "".join([text.html_table(*self._abridged_cells()), *remarks])


def rows_matching(table: Summary, patterns: Names) -> Summary:
    """Return the rows that match, in the order of the patterns."""
    patterns = name_list(patterns, "variables")
    return rows_at(table, columns_by_pattern(table.names, patterns, must_match=False))


def rows_at(table: Summary, rows: NDArray[np.intp]) -> Summary:
    """Return the rows at these positions."""
    names, notes = ([each[row] for row in rows] for each in (table.names, table.notes))
    columns = {name: column.at(rows) for name, column in table._columns.items()}
    return Summary(partial(tuple, names), columns, notes, table.is_constant[rows], table.remarks)
