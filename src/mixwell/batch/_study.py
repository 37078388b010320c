"""The results of a study, by condition."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from mixwell._base import text
from mixwell._base.extras import require
from mixwell._base.strict_json import json_number
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._verdict.codes import NextStep
from mixwell.batch._conditions import Values
from mixwell.batch._performance import MEASURES, Figures
from mixwell.sbc._tally import RankTest

if TYPE_CHECKING:
    import pandas as pd

PASSED_ONLY, DIFFERENCE = "_passed_only", "_difference"
STEPS = tuple(step for step in get_args(NextStep) if step != "none")
_SHOWN_ROWS, _SHOWN_PROBLEMS = 40, 5


class Cells(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    labels: int
    """How many columns hold names, before those of figures."""


class Condition(NamedTuple):
    values: Values
    label: str
    counts: dict[str, Any]
    """The pass rate, next steps and cost."""
    names: tuple[str, ...]
    figures: Figures
    """Each has a value for each of `names`."""
    test: RankTest | None


@dataclass(frozen=True, repr=False, eq=False)
class Study(Judged):
    """The pass rate, cost, bias and coverage of a batch's fits, in each condition.

    `to_pandas` gives the whole table, and `to_markdown` and `to_latex` one for a paper. `ok`, and
    the study in an `if`, are true only if calibration is tested and passes in every condition.

    Attributes
    ----------
    fields : tuple of str
        The names in the pattern `by`.
    baseline : str or None
        The method that the others are compared with, on the data sets that both fitted.
    alpha : float or None
        The level that all the tests of calibration share. None if the truths are fixed or absent.
    """

    fields: tuple[str, ...]
    conditions: tuple[Condition, ...]
    baseline: str | None
    alpha: float | None

    @property
    def outcome(self) -> Outcome | None:  # type: ignore[override]
        """The worst outcome of calibration in any condition, or None if it is not tested."""
        if self.alpha is None:
            return None
        found = set(map(_outcome, self.conditions))
        return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"

    @property
    def problems(self) -> dict[tuple[str, str], str]:
        """For each condition and variable that fails calibration, what is off."""
        return {
            (condition.label, name): words
            for condition in self.conditions
            for name, words in (condition.test.problems.items() if condition.test else ())
        }

    def columns(self) -> dict[str, list[Any]]:
        """Give the table, with a row for each condition and variable, and None where unknown."""
        records = list(self._records())
        # The longest record has every column, in their order.
        names = max(records, key=len, default={})
        return {name: [_known(record.get(name)) for record in records] for name in names}

    def _records(self) -> Iterator[dict[str, Any]]:
        for condition in self.conditions:
            head = dict(zip(self.fields, condition.values, strict=True))
            counts = dict(condition.counts)
            if self.alpha is not None:
                counts["calibration"] = _outcome(condition)
            figures = {name: values.tolist() for name, values in condition.figures.items()}
            paired = {"baseline": self.baseline} if "pairs" in figures else {}
            for row, name in enumerate(condition.names or [None]):
                own = {figure: values[row] for figure, values in figures.items()}
                yield {**head, "variable": name, **counts, **own, **paired}

    def to_pandas(self) -> pd.DataFrame:
        """Return the table, with a row for each condition and variable."""
        pandas = require("pandas", "io", "a data frame")
        return pandas.DataFrame(
            {
                name: [math.nan if cell is None else cell for cell in cells]
                for name, cells in self.columns().items()
            }
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the outcome and the rows of the table, as strict JSON can hold them."""
        columns = self.columns()
        rows = [
            {
                name: json_number(cell) if isinstance(cell, float) else cell
                for name, cell in zip(columns, row, strict=True)
            }
            for row in zip(*columns.values(), strict=True)
        ]
        head = {"fields": list(self.fields), "outcome": self.outcome, "alpha": self.alpha}
        return head | {"problems": problem_lines(self), "notes": self.notes(), "rows": rows}

    def to_markdown(self) -> str:
        """Return the chief figures, each with its Monte Carlo error in brackets."""
        return text.markdown_table(*self._paper_cells())

    def to_latex(self) -> str:
        """Return the chief figures as a tabular, which needs the package booktabs."""
        return text.latex_table(*self._paper_cells())

    def _paper_cells(self) -> Cells:
        cells = variable_cells(self)
        return cells if cells.rows else condition_cells(self)

    def headline(self) -> str | None:
        """Give the outcome of calibration in one line, if it was tested."""
        if self.outcome is None:
            return None
        failed = sum(_outcome(condition) == "fail" for condition in self.conditions)
        meaning = {
            "pass": "PASS: no sign of a wrong posterior",
            "fail": f"FAIL: the posterior is wrong in {text.counted(failed, 'condition')}",
            "inconclusive": "INCONCLUSIVE",
        }[self.outcome]
        size = text.counted(len(self.conditions), "condition")
        return f"Calibration {meaning} ({size}, at level {self.alpha:g} over all)"

    def notes(self) -> list[str]:
        """Give the reasons why calibration is inconclusive, each with its conditions."""
        doubts: dict[str, list[str]] = {}
        for condition in self.conditions if self.alpha is not None else ():
            for doubt in condition.test.doubts if condition.test else ["No fit has a truth."]:
                doubts.setdefault(doubt, []).append(f"({condition.label})")
        return [f"In {text.some_of(labels)}: {doubt}" for doubt, labels in doubts.items()]

    def __repr__(self) -> str:
        parts = [_abridged(*condition_cells(self))]
        if (cells := variable_cells(self, _SHOWN_ROWS + 1)).rows:
            parts.append(f"{_abridged(*cells)}\nMonte Carlo errors are in brackets.")
        if headline := self.headline():
            remarks = [*problem_lines(self)[:_SHOWN_PROBLEMS], *self.notes()[:_SHOWN_PROBLEMS]]
            parts.append("\n".join([headline, *map(text.printable, remarks)]))
        return "\n\n".join(parts)


def condition_cells(study: Study) -> Cells:
    """Give a header, and each condition's pass rate, cost and next steps, as text."""
    costs = [
        name
        for name in ("seconds", "ess_per_second", "ess_per_gradient")
        if any(math.isfinite(condition.counts[name]) for condition in study.conditions)
    ]
    tested = [] if study.alpha is None else ["calibration"]
    rows = [
        [
            *condition.values,
            f"{condition.counts['fits']}",
            *(_with_error(condition.counts, name) for name in ("pass_rate", *costs)),
            *(_outcome(condition) for _ in tested),
            ", ".join(f"{s} {condition.counts[s]}" for s in STEPS if condition.counts[s]),
        ]
        for condition in study.conditions
    ]
    header = [*study.fields, "fits", "pass_rate", *costs, *tested, "next steps"]
    return Cells(header, rows, len(study.fields))


def variable_cells(study: Study, most: int | None = None) -> Cells:
    """Give a header, and the measures of each variable in each condition, as text."""
    header = ["variable", *study.fields, "of", "fits", *MEASURES]
    return Cells(header, list(islice(_variable_rows(study), most)), len(study.fields) + 2)


def _variable_rows(study: Study) -> Iterator[list[str]]:
    places: dict[str, list[tuple[Condition, int]]] = {}
    for condition in study.conditions:
        for row, name in enumerate(condition.names):
            places.setdefault(name, []).append((condition, row))
    for name, found in places.items():
        for condition, row in found:
            figures = {figure: values[row] for figure, values in condition.figures.items()}
            kinds = [("all", figures["estimates"], "")]
            if (passed := figures[f"estimates{PASSED_ONLY}"]) < figures["estimates"]:
                kinds.append(("passed only", passed, PASSED_ONLY))
            if figures.get("pairs"):
                kinds.append((f"minus {study.baseline}", figures["pairs"], DIFFERENCE))
            for kind, count, ending in kinds:
                measures = (_with_error(figures, measure + ending) for measure in MEASURES)
                yield [name, *condition.values, kind, f"{count}", *measures]


def problem_lines(study: Study) -> list[str]:
    return [
        f"{text.shorten(name, 40)} in {label}: {words}"
        for (label, name), words in study.problems.items()
    ]


def _outcome(condition: Condition) -> Outcome:
    return condition.test.outcome if condition.test else "inconclusive"


def _known(cell: object) -> object:
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _with_error(figures: dict[str, Any], name: str) -> str:
    """Write a figure to the second digit of its error."""
    value, error = float(figures[name]), float(figures[f"{name}_se"])
    if not (math.isfinite(value) and 1e-300 < error < math.inf):
        return text.number(value, ".3g") + (" (0)" if error == 0 else "")
    if 1e-6 <= error < 1e6 and abs(value) < 1e9:
        decimals = max(1 - math.floor(math.log10(error)), 0)
        return f"{value:z.{decimals}f} ({error:.{decimals}f})"
    unit = max(error, abs(value) * 1e-9) / 100 * 1.0001
    return f"{text.number_within(value, unit)} ({text.number_within(error, unit)})"


def _abridged(header: list[str], rows: list[list[str]], labels: int) -> str:
    cells = [[text.shorten(cell, 60) for cell in row] for row in rows[:_SHOWN_ROWS]]
    more = "\nThere are more rows, which --study FILE writes." if len(rows) > _SHOWN_ROWS else ""
    return text.table(header, cells, labels) + more
