"""The rows that a batch writes. Their fields are the columns of its files."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mixwell._diagnostics.summary import Summary
from mixwell._verdict.report import Report
from mixwell._verdict.superchains import COLUMNS as NESTED_COLUMNS

SCHEMA = 1


@dataclass(frozen=True)
class FitRow:
    """The verdict on one fit of a batch. A figure that is unknown or undefined is None.

    Attributes
    ----------
    path : str
        The fit's folder if it has one to itself, or else its first or only file.
    verdict : {"pass", "fail", "unreadable"}
    reason : str or None
        Why the fit is unreadable, or the first of its failures.
    failures, warnings : tuple of str
        The codes of its findings.
    chains, draws, variables : int or None
        What was judged. Draws are per chain.
    max_rhat, max_rhat_inf, min_ess_bulk, min_ess_tail : float or None
        The worst figures among the variables that have one.
    max_rhat_nested, min_ess_nested : float or None
        With `superchains`, the figures that the verdict rests on in their place.
    undefined : int or None
        Variables that are not constant, and yet lack an R-hat or an ESS.
    worst_variable : str or None
        The variable of most concern, as in `Report.worst`.
    divergences, max_treedepth_hits : int or None
        Totals over the chains.
    min_ebfmi : float or None
    messages : tuple of str
        One for each of `failures`, then one for each of `warnings`.
    notes : tuple of str
        What was dropped, not judged or unknown.
    format : str or None
    files : tuple of str
        What to pass to `read`. They are relative if the batch's root was.
    fingerprint : str or None
        Changes with the files, the options and the version of mixwell.
    schema : int
    """

    path: str
    verdict: Literal["pass", "fail", "unreadable"]
    reason: str | None = None
    failures: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    chains: int | None = None
    draws: int | None = None
    variables: int | None = None
    max_rhat: float | None = None
    max_rhat_inf: float | None = None
    min_ess_bulk: float | None = None
    min_ess_tail: float | None = None
    max_rhat_nested: float | None = None
    min_ess_nested: float | None = None
    undefined: int | None = None
    worst_variable: str | None = None
    divergences: int | None = None
    max_treedepth_hits: int | None = None
    min_ebfmi: float | None = None
    messages: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    format: str | None = None
    files: tuple[str, ...] = ()
    fingerprint: str | None = None
    schema: int = SCHEMA


@dataclass(frozen=True)
class VariableRow:
    """One variable of one fit: the columns of `Summary`, with None for an undefined figure.

    `path` and `fingerprint` are those of the fit's `FitRow`.
    """

    path: str
    variable: str
    mean: float | None
    sd: float | None
    q5: float | None
    median: float | None
    q95: float | None
    mcse_mean: float | None
    ess_bulk: float | None
    ess_tail: float | None
    rhat: float | None
    rhat_inf: float | None
    rhat_nested: float | None
    ess_nested: float | None
    note: str | None
    fingerprint: str | None
    schema: int = SCHEMA


def fit_row(report: Report, path: str, files: tuple[str, ...], fingerprint: str) -> FitRow:
    summary, hmc = report.summary, report.hmc
    judged = NESTED_COLUMNS if report.limits.superchains else ("rhat", "ess_bulk", "ess_tail")
    lacks_figure = np.isnan([summary[column] for column in judged]).any(axis=0)
    return FitRow(
        path=path,
        verdict=report.verdict,
        reason=None if report.ok else report.findings[0].message,
        failures=tuple(f.code for f in report.findings if f.severity == "fail"),
        warnings=tuple(f.code for f in report.findings if f.severity == "warn"),
        chains=report.chains,
        draws=report.draws,
        variables=len(summary),
        max_rhat=_extreme(np.fmax, summary["rhat"]),
        max_rhat_inf=_extreme(np.fmax, summary["rhat_inf"]),
        min_ess_bulk=_extreme(np.fmin, summary["ess_bulk"]),
        min_ess_tail=_extreme(np.fmin, summary["ess_tail"]),
        max_rhat_nested=_extreme(np.fmax, _column(summary, "rhat_nested")),
        min_ess_nested=_extreme(np.fmin, _column(summary, "ess_nested")),
        undefined=int((lacks_figure & np.not_equal(summary.notes, "constant")).sum()),
        worst_variable=next(iter(report.worst(1)), None),
        divergences=_total(hmc.divergences),
        max_treedepth_hits=_total(hmc.max_treedepth_hits),
        min_ebfmi=_extreme(np.fmin, hmc.ebfmi),
        messages=tuple(finding.message for finding in report.findings),
        notes=report.notes,
        format=report.provenance.format,
        files=files,
        fingerprint=fingerprint,
    )


def badness(row: FitRow) -> float:
    """Rank fits by the R-hat that their verdict rests on. An undefined one is the worst."""
    rhat = row.max_rhat_nested or row.max_rhat
    return math.inf if rhat is None or row.undefined else rhat


_FIGURES = [field.name for field in fields(VariableRow) if field.type == float | None]


def pack_summary(summary: Summary) -> str:
    """Put a fit's variables in one line of text, which is cheap to send and to keep."""
    figures = [map(_defined, _column(summary, column).tolist()) for column in _FIGURES]
    notes = [note or None for note in summary.notes]
    return json.dumps(list(zip(summary.names, *figures, notes, strict=True)))


def pack_rows(rows: Iterable[VariableRow]) -> str:
    return json.dumps(list(map(attrgetter("variable", *_FIGURES, "note"), rows)))


def unpack_rows(packed: str, fit: FitRow) -> Iterator[VariableRow]:
    for cells in json.loads(packed):
        values: list[Any] = [fit.path, *cells, fit.fingerprint]
        yield VariableRow(*values)


def _column(summary: Summary, name: str) -> NDArray[Any]:
    return summary[name] if name in summary.columns else np.full(len(summary), np.nan)


def _defined(figure: float) -> float | None:
    return None if math.isnan(figure) else float(figure)


def _extreme(choose: np.ufunc, figures: NDArray[Any] | None) -> float | None:
    return None if figures is None else _defined(choose.reduce(figures))


def _total(counts: NDArray[Any] | None) -> int | None:
    return None if counts is None else int(counts.sum())
