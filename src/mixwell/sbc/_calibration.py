"""The outcome of a simulation study."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base import text
from mixwell._base.extras import require
from mixwell._base.strict_json import json_numbers
from mixwell._base.text import counted, shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.results import Judged, Outcome
from mixwell.ecdf import EcdfTest
from mixwell.sbc._figures import figures_of
from mixwell.sbc._ranks import Ranked
from mixwell.sbc._tally import Tally, shared_level, worst_first

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 12
_COLUMNS = {
    "coverage_50": ".2f",
    "coverage_90": ".2f",
    "bias": ".3g",
    "bias_se": ".2g",
    "z_mean": ".2f",
    "z_sd": ".2f",
}


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Judged):
    """Whether the posteriors of a simulation study are right. True in an `if` only on a pass.

    `result["coverage_90"]` gives one of `figures`, and `mixwell.plot.calibration` draws the tests.

    Attributes
    ----------
    outcome : {"pass", "fail", "inconclusive"}
        It fails if the ranks of any variable are not uniform. It is inconclusive with fewer than
        50 fits, with too few effective draws in over a tenth of them, with fits that have no rank,
        with truths that repeat as on a grid, or with nothing to test.
    problems : dict of str to str
        For each variable that fails, worst first, what is off.
    names : tuple of str
        The variables that have a truth.
    ranks : ndarray, shape (fit, variable)
        Whole numbers from 0 to `levels` - 1, or NaN where the draws hold a NaN or a fit of a batch
        lacks that truth.
    levels : int
    tests : dict of str to EcdfTest
        The ECDF of each variable's ranks, with its band. A truth that is fixed has none.
    figures : dict of str to ndarray
        For each variable: `p_value`; `coverage_50`, `coverage_90` and `coverage_95` of central
        intervals; `bias`, the mean of (posterior mean - truth); `z_mean` and `z_sd` of
        (truth - mean) / sd, which should be 0 and 1; each but the first with its `_se`; and
        `short_fits`, the fits with fewer effective draws than `levels` - 1.
    converged : ndarray of bool
        Whether each fit passes `diagnose`. Those that fail stay in, or the study would be biased.
    alpha : float
        The share of right samplers that may fail, which the variables divide among them.
    fixed : bool
        The truths were declared not to come from the prior, so no ranks were tested.
    notes : tuple of str
    """

    outcome: Outcome
    problems: dict[str, str]
    names: tuple[str, ...]
    ranks: FloatArray
    levels: int
    tests: dict[str, EcdfTest]
    figures: dict[str, FloatArray]
    converged: NDArray[np.bool_]
    alpha: float
    fixed: bool
    notes: tuple[str, ...]

    def __getitem__(self, figure: str) -> FloatArray:
        return self.figures[figure]

    def worst_rows(self, count: int = 5) -> list[int]:
        """Give the positions of the variables with the smallest p-values, worst first."""
        rows = worst_first(self["p_value"], self["coverage_90"])
        return [int(row) for row in rows[:count]]

    def headline(self) -> str:
        """Give the outcome and the size of the study in one line."""
        meaning = {
            "pass": "PASS: no sign of a wrong posterior",
            "fail": f"FAIL: the posterior is wrong for {counted(len(self.problems), 'variable')}",
            "inconclusive": "not tested" if self.fixed else "INCONCLUSIVE",
        }[self.outcome]
        size = f"{counted(len(self.ranks), 'fit')}, {counted(len(self.names), 'variable')}"
        return f"Calibration {meaning} ({size})"

    def cells(self, count: int) -> tuple[list[str], list[list[str]]]:
        """Give a header, and the chief figures of the worst `count` variables, as text."""
        rows = [
            [
                self.names[row],
                p_text(self["p_value"][row]),
                *(text.number(self[name][row], spec) for name, spec in _COLUMNS.items()),
            ]
            for row in self.worst_rows(count)
        ]
        return ["variable", "p_value", *_COLUMNS], rows

    def to_pandas(self) -> pd.DataFrame:
        """Return `figures`, with a row for each variable."""
        pandas = require("pandas", "io", "a data frame")
        return pandas.DataFrame(self.figures, pandas.Index(self.names, name="variable"))

    def to_dict(self) -> dict[str, Any]:
        """Return all but the ranks and the bands, as strict JSON can hold it."""
        rows = zip(*map(json_numbers, self.figures.values()), strict=True)
        return {
            "outcome": self.outcome,
            "fits": len(self.ranks),
            "converged": int(self.converged.sum()),
            "levels": self.levels,
            "alpha": self.alpha,
            "fixed": self.fixed,
            "problems": self.problems,
            "notes": list(self.notes),
            "variables": {
                name: dict(zip(self.figures, row, strict=True))
                for name, row in zip(self.names, rows, strict=True)
            },
        }

    def __repr__(self) -> str:
        problems = [f"{shorten(name, 40)}: {words}" for name, words in self.problems.items()]
        more = [f"and {len(problems) - 5:,} more"] if len(problems) > 5 else []
        header, rows = self.cells(_SHOWN)
        table = text.table(header, [[shorten(name, 40), *cells] for name, *cells in rows])
        if len(self.names) > _SHOWN:
            table += f"\nand {len(self.names) - _SHOWN:,} more"
        notes = ["", *self.notes] if self.notes else []
        return "\n".join([self.headline(), *problems[:5], *more, "", table, *notes])


def p_text(p_value: float) -> str:
    return "<1e-9" if p_value < 1e-9 else text.number(p_value, ".2g")


def calibration_of(
    fits: Ranked,
    converged: NDArray[np.bool_],
    levels: int,
    alpha: float,
    *,
    fixed: bool,
    unread: int = 0,
) -> Calibration:
    """Judge a study from figures shaped (fit, variable). `unread` more fits gave none."""
    tally = Tally(fits.variable, levels, fixed)
    tally.add(fits)
    tally.close()
    outcome, tests, p_values, _, problems, doubts = tally.test(shared_level(alpha, [tally]), unread)
    figures: dict[str, Any] = {
        "p_value": p_values,
        **figures_of(fits.truth, fits.quantile, fits.mean, fits.sd),
        "short_fits": tally.short,
    }
    notes = (*doubts, *_notes(tally, converged, fits.ess < levels - 1))
    names, ranks = fits.variable, fits.rank
    return Calibration(
        outcome, problems, names, ranks, levels, tests, figures, converged, alpha, fixed, notes
    )


def _notes(
    tally: Tally, converged: NDArray[np.bool_], is_short: NDArray[np.bool_]
) -> Iterator[str]:
    if tally.fixed:
        yield "The truths are not drawn from the prior, so they give coverage and bias but no test."
    elif tally.is_same.any() and not tally.is_same.all():
        same = some_of(list(compress(tally.names, tally.is_same)))
        yield f"Not tested, as every fit has the same truth: {same}."
    if failed := int((~converged).sum()):
        yield f"Kept in, as leaving them out would bias the study: {counted(failed, 'failed fit')}."
    if not tally.fixed and (short := int(is_short.any(axis=1).sum())):
        yield f"Ranked among fewer draws, for lack of effective ones: {counted(short, 'fit')}."
