"""The table of estimates and diagnostics for every variable."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base import text
from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.types import FloatArray
from mixwell._diagnostics.statistics import (
    MIN_DRAWS_FOR_ESS,
    TAIL_ESS,
    Statistic,
    checked_draws,
    compute,
)
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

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

_SHOWN_ROWS = 40


class Summary:
    """A table with one row per scalar variable. `summary["rhat"]` is a column, as an array.

    Attributes
    ----------
    names : tuple of str
        The variables, in row order.
    columns : tuple of str
    notes : tuple of str
        For each variable, why a figure is undefined or limited: "non-finite", "constant",
        "too short", "too few distinct draws" or "ESS capped". Empty if there is nothing to say.
    """

    def __init__(
        self,
        names: Callable[[], Sequence[str]],
        columns: Mapping[str, FloatArray],
        notes: Sequence[str],
    ) -> None:
        self._names, self._columns, self.notes = names, dict(columns), tuple(notes)

    @classmethod
    def from_statistics(cls, draws: Draws, figures: Mapping[str, FloatArray]) -> "Summary":
        """Build the table from the kernel's results for `STATISTICS`."""
        causes = {
            "non-finite": figures["is_finite"] == 0,
            "constant": figures["is_constant"] == 1,
            "too short": np.full(draws.n_variables, draws.n_draws < MIN_DRAWS_FOR_ESS),
            "too few distinct draws": np.isnan(figures["ess_bulk"] + figures["ess_tail"]),
            "ESS capped": figures["ess_is_capped"] == 1,
            "": np.full(draws.n_variables, True),
        }
        notes = np.array(list(causes), dtype=object)[np.argmax(list(causes.values()), axis=0)]
        return cls(draws.name_source, {name: figures[name] for name in COLUMNS}, notes.tolist())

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
        return self._columns[column]

    def __reduce__(self) -> tuple[Any, ...]:
        return Summary, (partial(tuple, self.names), self._columns, self.notes)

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
        return Summary(self._names, self._columns | added, self.notes)

    def to_pandas(self) -> Any:
        """Return a DataFrame indexed by variable."""
        pandas = require("pandas", "io", "Summary.to_pandas")
        return pandas.DataFrame(self._columns, index=pandas.Index(self.names, name="variable"))

    def to_arrow(self) -> Any:
        """Return an Arrow table whose first column is `variable`."""
        pyarrow = require("pyarrow", "io", "Summary.to_arrow")
        return pyarrow.table({"variable": pyarrow.array(self.names, "string"), **self._columns})

    def cells(
        self, rows: Sequence[int], columns: Sequence[str] | None = None
    ) -> tuple[list[str], list[list[str]]]:
        """Format some rows for display. Returns the header and the rows, as text."""
        columns = columns or self.columns
        header = ["variable", *columns]
        body = [
            [self.names[row], *(_format(column, self[column][row]) for column in columns)]
            for row in rows
        ]
        if any(self.notes[row] for row in rows):
            header.append("note")
            body = [[*cells, self.notes[row]] for cells, row in zip(body, rows, strict=True)]
        return header, body

    def _abridged_cells(self) -> tuple[list[str], list[list[str]]]:
        if len(self) <= _SHOWN_ROWS:
            return self.cells(range(len(self)))
        half = _SHOWN_ROWS // 2
        header, body = self.cells([*range(half), *range(len(self) - half, len(self))])
        gap = [f"({len(self) - _SHOWN_ROWS:,} more)", *[""] * (len(header) - 1)]
        return header, [*body[:half], gap, *body[half:]]

    def __repr__(self) -> str:
        return text.table(*self._abridged_cells())

    def _repr_html_(self) -> str:
        return text.html_table(*self._abridged_cells())


def _format(column: str, value: float) -> str:
    if column.startswith("ess"):
        # Rounding up could show an ESS at the very limit that it fails.
        return text.number(np.floor(value), ".0f")
    if column.startswith("rhat") and value < 1000:
        return text.number(value, ".3f")
    return text.number(value, ".2g" if column.startswith("mcse") else ".4g")


def summary(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> Summary:
    """Estimate and diagnose every variable, for the price of one sort each.

    The arguments are those of `rhat`. For a verdict as well, use `diagnose`.

    Returns
    -------
    Summary
        Columns `mean`, `sd`, `q5`, `median`, `q95`, `mcse_mean`, `ess_bulk`, `ess_tail`, `rhat`
        and `rhat_inf`. An array's variables come in C order.
    """
    draws = checked_draws(x, chain_axis, draw_axis)
    return Summary.from_statistics(draws, compute(draws, STATISTICS, threads))
