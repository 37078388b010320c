"""The outcome of a simulation study."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base import text
from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.strict_json import json_numbers
from mixwell._base.text import counted, shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._draws.draws import Draws
from mixwell.ecdf import EcdfTest, uniformity
from mixwell.sbc._figures import figures_of, what_is_off
from mixwell.sbc._ranks import Ranked

if TYPE_CHECKING:
    import pandas as pd

# With fewer, a shift of half an sd often goes unseen.
MIN_FITS = 50
# A fit with few effective draws has a blurred rank, and more such fits than this can hide a fault.
_MAX_SHORT_SHARE = 0.1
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
        50 fits, with too few effective draws in over a tenth of them, or with nothing to test.
    problems : dict of str to str
        For each variable that fails, worst first, what is off.
    names : tuple of str
        The variables that have a truth.
    ranks : ndarray, shape (fit, variable)
        Whole numbers from 0 to `levels` - 1, or NaN where the draws hold a NaN.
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

    @property
    def ok(self) -> bool:
        return self.outcome == "pass"

    def __getitem__(self, figure: str) -> FloatArray:
        return self.figures[figure]

    def worst_rows(self, count: int = 5) -> list[int]:
        """Give the positions of the variables with the smallest p-values, worst first."""
        rows = _worst_first(self.figures)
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


def _worst_first(figures: dict[str, FloatArray]) -> NDArray[np.intp]:
    return np.lexsort((-abs(figures["coverage_90"] - 0.9), figures["p_value"]))


def p_text(p_value: float) -> str:
    return "<1e-9" if p_value < 1e-9 else text.number(p_value, ".2g")


def calibration_of(
    fits: Iterable[tuple[str, bool, Ranked]], levels: int, alpha: float, *, fixed: bool
) -> Calibration:
    """Judge a study from each fit's name, verdict and ranks."""
    names, converged, table = _stacked(fits)
    truth, ranks, quantile, mean, sd, ess = table
    is_fixed, is_short = (truth == truth[0]).all(axis=0), ess < levels - 1
    is_tested = ~is_fixed & ((~np.isnan(ranks)).sum(axis=0) > 1) & (not fixed)
    tests = _tests(names, ranks, is_tested, levels, alpha)
    figures = {
        "p_value": np.array([tests[name].p_value if name in tests else np.nan for name in names]),
        **figures_of(truth, quantile, mean, sd),
        "short_fits": is_short.sum(axis=0),
    }
    problems = {
        names[row]: what_is_off(
            ranks[:, row], levels, figures["coverage_90"][row], figures["z_mean"][row]
        )
        for row in _worst_first(figures)
        if is_tested[row] and tests[names[row]].outside
    }
    doubts = [] if fixed else list(_doubts(names, len(ranks), is_fixed, figures["short_fits"]))
    notes = (*doubts, *_notes(names, converged, truth, fixed, is_fixed, is_short))
    outcome: Outcome = "fail" if problems else "inconclusive" if doubts or fixed else "pass"
    return Calibration(
        outcome, problems, names, ranks, levels, tests, figures, converged, alpha, fixed, notes
    )


def _stacked(
    fits: Iterable[tuple[str, bool, Ranked]],
) -> tuple[tuple[str, ...], NDArray[np.bool_], FloatArray]:
    """Give the variables, the verdicts, and `Ranked`'s figures as (figure, fit, variable)."""
    names: tuple[str, ...] = ()
    tables: list[FloatArray] = []
    first, converged = "", []
    for label, is_ok, (variables, *figures) in fits:
        if not tables:
            first, names = label, variables
        table = np.array(figures)
        if variables != names:
            _require_all(label, variables, first, names)
            _require_all(first, names, label, variables)
            place = {name: column for column, name in enumerate(variables)}
            table = table[:, [place[name] for name in names]]
        converged.append(is_ok)
        tables.append(table)
    if not tables:
        raise InputError("there are no fits; give at least one")
    return names, np.array(converged), np.stack(tables, axis=1)


def _require_all(label: str, names: Sequence[str], other: str, wanted: Sequence[str]) -> None:
    present = set(names)
    if missing := [name for name in wanted if name not in present]:
        raise InputError(
            f"{label} has no truth for {some_of(missing)}, but {other} has; "
            "give every fit the same variables, or exclude these"
        )


def _tests(
    names: Sequence[str], ranks: FloatArray, is_tested: NDArray[np.bool_], levels: int, alpha: float
) -> dict[str, EcdfTest]:
    share = alpha / max(int(is_tested.sum()), 1)
    tests: dict[str, EcdfTest] = {}
    counts = (~np.isnan(ranks)).sum(axis=0)
    # Variables with equally many ranks share one band.
    for count in np.unique(counts[is_tested]):
        columns = is_tested & (counts == count)
        known = np.sort(ranks[:, columns], axis=0)[np.newaxis, :count]
        sample = Draws(known, list(compress(names, columns)))
        found = uniformity(sample, levels=levels, alpha=share)
        assert isinstance(found, dict)
        tests |= found
    return tests


def _doubts(
    names: Sequence[str], fits: int, is_fixed: NDArray[np.bool_], short: FloatArray
) -> Iterator[str]:
    """Yield the reasons why a test that finds nothing is no pass."""
    if fits < MIN_FITS:
        yield f"A pass needs at least {MIN_FITS} fits, and 200 or more find smaller faults."
    if is_fixed.all() and fits > 1:
        yield "Every fit has the same truth. Draw each from the prior, or declare them fixed."
    if blurred := list(compress(names, ~is_fixed & (short > _MAX_SHORT_SHARE * fits))):
        yield (
            f"For {some_of(blurred)}, over {_MAX_SHORT_SHARE:.0%} "
            "of the fits have too few effective draws to show a fault. Sample them better."
        )


def _notes(
    names: Sequence[str],
    converged: NDArray[np.bool_],
    truth: FloatArray,
    fixed: bool,
    is_fixed: NDArray[np.bool_],
    is_short: NDArray[np.bool_],
) -> Iterator[str]:
    repeats = len(truth) - len(np.unique(truth, axis=0))
    if repeats and not fixed and (truth[:, ~is_fixed] % 1).any():
        yield (
            f"The truth of another fit is repeated in {counted(repeats, 'fit')}, which makes false "
            "alarms likelier. Test each model apart, or declare the truths fixed."
        )
    if fixed:
        yield "The truths are not drawn from the prior, so they give coverage and bias but no test."
    elif is_fixed.any() and not is_fixed.all():
        same = some_of(list(compress(names, is_fixed)))
        yield f"Not tested, as every fit has the same truth: {same}."
    if failed := int((~converged).sum()):
        yield f"Kept in, as leaving them out would bias the study: {counted(failed, 'failed fit')}."
    if not fixed and (short := int(is_short.any(axis=1).sum())):
        yield f"Ranked among fewer draws, for lack of effective ones: {counted(short, 'fit')}."
