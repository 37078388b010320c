"""The index of a batch of fits."""

import math
import os
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from mixwell.batch.rows import FitRow
from mixwell.batch.tables import read_results
from mixwell.batch.totals import Totals
from mixwell.errors import InputError
from mixwell.html.page import MAX_ROWS, Column, Row, Table, check_output, write_page
from mixwell.io.reading import PathLike
from mixwell.text import number, some_of

_VERDICTS = ("unreadable", "fail", "warn", "pass")
_FIGURES = {
    "max_rhat": (".3f", "The largest R-hat"),
    "min_ess_bulk": (".0f", "The least bulk ESS"),
    "min_ess_tail": (".0f", "The least tail ESS"),
    "divergences": (".0f", "Divergent transitions, over all chains"),
    "chains": (".0f", "Chains"),
    "draws": (".0f", "Draws per chain"),
    "variables": (".0f", "Scalar variables"),
}
_COLUMNS = [
    Column("fit", "The fit's folder or first file", is_text=True),
    Column("verdict", "pass, fail or unreadable", is_text=True),
    *(Column(name, meaning) for name, (_, meaning) in _FIGURES.items()),
    Column("worst", "The variable of most concern", is_text=True),
    Column("findings", "Failures, then warnings", is_text=True),
]


def write_index(
    results: PathLike | Iterable[PathLike], path: PathLike, *, title: str | None = None
) -> Totals:
    """Write a page that lists the fits of a batch, worst first, each with its findings.

    The fits themselves are not read, and need not be on this machine.

    Parameters
    ----------
    results : path or iterable of paths
        Result files of `mixwell batch` or `mixwell.batch.check_fits`.
    path : path
        Its name must end in `.html`. The file appears, or changes, only when whole.
    title : str, optional
        By default the names of the result files.

    Returns
    -------
    Totals
    """
    named = [results] if isinstance(results, str | os.PathLike) else results
    files = list(dict.fromkeys(map(Path, named)))
    check_output(path, files)
    codes: Counter[tuple[str, str]] = Counter()
    worst: list[FitRow] = []

    def fits() -> Iterator[FitRow]:
        """Pass each fit on to be counted, keeping only those that may reach the table."""
        for fit in chain.from_iterable(map(read_results, files)):
            codes.update(dict.fromkeys(_labels(fit), 1))
            worst.append(fit)
            if len(worst) == 2 * MAX_ROWS:
                worst[:] = sorted(worst, key=_worst_first)[:MAX_ROWS]
            yield fit

    totals = Totals.of(fits(), os.fspath(path), reused=0, notes=())
    if not worst:
        raise InputError(f"there is no fit in {some_of(files) or 'results'}; give a batch's rows")
    rows = [_fit_row(fit) for fit in sorted(worst, key=_worst_first)[:MAX_ROWS]]
    write_page(
        path,
        "batch.html",
        title=title or some_of([file.name for file in files]),
        totals=totals,
        codes=sorted(codes.items(), key=lambda entry: (entry[0][0], -entry[1])),
        table=Table("fits", _COLUMNS, rows, totals.fits),
    )
    return totals


def _status(fit: FitRow) -> str:
    return "warn" if fit.verdict == "pass" and fit.warnings else fit.verdict


def _labels(fit: FitRow) -> list[tuple[str, str]]:
    return [*(("fail", code) for code in fit.failures), *(("warn", code) for code in fit.warnings)]


def _worst_first(fit: FitRow) -> tuple[int, float]:
    return _VERDICTS.index(_status(fit)), -math.inf if fit.undefined else -(
        fit.max_rhat or math.inf
    )


def _fit_row(fit: FitRow) -> Row:
    figures = [
        number(math.nan if (figure := getattr(fit, name)) is None else figure, spec)
        for name, (spec, _) in _FIGURES.items()
    ]
    codes = ", ".join((*fit.failures, *fit.warnings))
    severities = [severity for severity, _ in _labels(fit)]
    details = [*zip(severities, fit.messages, strict=False), *(("note", n) for n in fit.notes)]
    if fit.verdict == "unreadable":
        details.insert(0, ("unreadable", fit.reason or ""))
    else:
        details.append(("plots", shlex.join(["mixwell", "report", "-o", "fit.html", *_named(fit)])))
    cells = [fit.path, fit.verdict, *figures, fit.worst_variable or "", codes]
    return Row(_status(fit), cells, [1] if fit.verdict != "pass" else [], details)


def _named(fit: FitRow) -> list[str]:
    paths = list(fit.files) if fit.path in fit.files else [fit.path]
    return [f"./{path}" if path.startswith("-") else path for path in paths]
