"""The index of a batch of fits."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path

from mixwell._base.errors import InputError
from mixwell._base.files import PathLike, Paths, as_paths
from mixwell._base.text import some_of
from mixwell.batch._conditions import Conditions
from mixwell.batch._measuring import check_fields
from mixwell.batch._roll import open_roll
from mixwell.batch._rows import FitRow, badness
from mixwell.batch._study import Study
from mixwell.batch._tables import read_results
from mixwell.batch._totals import Totals, totals_of
from mixwell.html._page import MAX_ROWS, Column, Row, Table, check_output, write_page
from mixwell.sbc import Calibration

_PICTURES, _CALIBRATION_ROWS = 6, 100
_VERDICTS = ("unreadable", "fail", "warn", "pass")
_USUAL = {
    "max_rhat": Column("rhat", "The largest R-hat"),
    "min_ess_bulk": Column("ess_bulk", "The least bulk ESS"),
    "min_ess_tail": Column("ess_tail", "The least tail ESS"),
}
_NESTED = {
    "max_rhat_nested": Column("rhat_nested", "The largest nested R-hat"),
    "min_ess_nested": Column("ess_nested", "The least ESS from the chain means"),
}
_COUNTS = {
    "divergences": Column("divergences", "Divergent transitions, over all chains"),
    "chains": Column("chains", "Chains"),
    "draws": Column("draws", "Draws per chain"),
}


def write_index(
    results: Paths,
    path: PathLike,
    *,
    title: str | None = None,
    by: str | None = None,
    baseline: str | None = None,
) -> Totals:
    """Write a page that lists the fits of a batch, worst first, each with its findings.

    The fits themselves are not read, and need not be on this machine. If the batch was given true
    values, the page opens with their calibration.

    Parameters
    ----------
    results : path or iterable of paths
        Result files of `mixwell batch` or `mixwell.batch.check_fits`.
    path : path
        Its name must end in `.html`. The file appears, or changes, only when whole.
    title : str, optional
        By default the names of the result files.
    by : str, optional
        Names the conditions at the end of the fits' paths, as in `"{size}/{method}/*"`. The page
        then plots the results in each, and tests calibration in each.
    baseline : str, optional
        The `{method}` that the others are compared with. By default the first in order.

    Returns
    -------
    Totals

    Examples
    --------
    >>> totals = mixwell.batch.check_fits(mixwell.example("eight_schools"), out="results.csv")
    >>> mixwell.html.write_index("results.csv", "index.html").passed
    1
    """
    files = list(dict.fromkeys(map(Path, as_paths(results, "results"))))
    check_output(path, files)
    check_fields(conditions := Conditions(by, baseline))
    codes: Counter[tuple[str, str]] = Counter()
    worst: list[FitRow] = []
    with open_roll(chain.from_iterable(map(read_results, files)), conditions) as roll:
        totals = totals_of(roll, os.fspath(path))
        for _, fit in roll.rows():
            codes.update(dict.fromkeys(_labels(fit), 1))
            worst.append(fit)
            # Only the fits that may reach the table are kept.
            if len(worst) == 2 * MAX_ROWS:
                worst[:] = sorted(worst, key=_worst_first)[:MAX_ROWS]
    if not worst:
        raise InputError(f"there is no fit in {some_of(files) or 'results'}; give a batch's rows")
    write_page(
        path,
        "batch.html",
        title=title or some_of([file.name for file in files]),
        totals=totals,
        pooled=None if totals.calibration is None else _pooled(totals.calibration),
        study=None if totals.study is None else _by_condition(totals.study),
        codes=sorted(codes.items(), key=lambda entry: (entry[0][0], -entry[1])),
        table=_fit_table(sorted(worst, key=_worst_first)[:MAX_ROWS], totals.fits),
    )
    return totals


def _pooled(calibration: Calibration) -> dict[str, object]:
    # Only a page with pictures needs matplotlib.
    from mixwell import plot
    from mixwell.html._pictures import as_svg

    names = [calibration.names[row] for row in calibration.worst_rows(_PICTURES)]
    drawings = (partial(plot.calibration, calibration, variables=name) for name in names)
    header, rows = calibration.cells(_CALIBRATION_ROWS)
    return {
        "result": calibration,
        "pictures": [] if calibration.fixed else list(map(as_svg, drawings)),
        "header": header,
        "rows": rows,
    }


def _by_condition(study: Study) -> dict[str, object]:
    from mixwell.html._study import content_of

    return content_of(study)


def _status(fit: FitRow) -> str:
    return "warn" if fit.ok and fit.warnings else fit.verdict


def _labels(fit: FitRow) -> list[tuple[str, str]]:
    return [*(("fail", code) for code in fit.failures), *(("warn", code) for code in fit.warnings)]


def _worst_first(fit: FitRow) -> tuple[int, float]:
    return _VERDICTS.index(_status(fit)), -badness(fit)


def _fit_table(fits: list[FitRow], total: int) -> Table:
    has_usual = any(fit.max_rhat and not fit.max_rhat_nested for fit in fits)
    has_nested = any(fit.max_rhat_nested for fit in fits)
    figures = (_USUAL if has_usual else {}) | (_NESTED if has_nested else {}) | _COUNTS
    columns = [
        Column("fit", "The fit's folder or first file", is_text=True),
        Column("verdict", "pass, fail or unreadable", is_text=True),
        *figures.values(),
        Column("next step", "What a job should do about it", is_text=True),
        Column("findings", "Failures, then warnings", is_text=True),
    ]
    return Table("fits", columns, [_fit_row(fit, figures) for fit in fits], total)


def _fit_row(fit: FitRow, fields: Iterable[str]) -> Row:
    figures = [_figure(getattr(fit, name), name) for name in fields]
    codes = ", ".join((*fit.failures, *fit.warnings))
    severities = [severity for severity, _ in _labels(fit)]
    details = [*zip(severities, fit.messages, strict=False), *(("note", n) for n in fit.notes)]
    if fit.verdict == "unreadable":
        details.insert(0, ("unreadable", fit.reason or ""))
    if fit.suggested_settings:
        settings = (f"{name}={value}" for name, value in fit.suggested_settings.items())
        details.append(("rerun with", ", ".join(settings)))
    if fit.archived:
        details.append(("archived", f"No longer found. Judged by mixwell {fit.version or '-'}."))
    elif fit.verdict != "unreadable":
        details.append(("plots", shlex.join(["mixwell", "report", "-o", "fit.html", *_named(fit)])))
    step = "" if fit.ok else fit.next_step or ""
    cells = [fit.path, fit.verdict, *figures, step, codes]
    return Row(_status(fit), cells, [1] if not fit.ok else [], details)


def _figure(value: float | None, name: str) -> str:
    return "-" if value is None else format(value, "#.4g" if "rhat" in name else ".0f")


def _named(fit: FitRow) -> list[str]:
    paths = list(fit.files) if fit.path in fit.files else [fit.path]
    return [f"./{path}" if path.startswith("-") else path for path in paths]
