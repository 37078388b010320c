"""The rows that a batch writes. Their fields are the columns of its files."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mixwell._diagnostics.conventions import MAX_RHAT, MIN_ESS
from mixwell._diagnostics.summary import Summary
from mixwell._verdict.finding import codes_of
from mixwell._verdict.report import Report
from mixwell.sbc._ranks import Ranked

# A schema gains columns only after `schema` itself, and a file that lacks those still opens.
SCHEMA = 1
# This share of divergent draws counts as bad as an R-hat or an ESS that is at its limit.
_BAD_DIVERGENT_SHARE = 0.01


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
    next_step : str or None
        What a job should do, as in `Report.next_step`. It is "fix_run" for an unreadable fit.
    suggested_draws, suggested_burnin : int or None
        Draws per chain for a rerun, and the burn-in to drop, where either will help.
    seconds, step_size, ess_per_second, ess_per_gradient : float or None
        What the draws cost, as in `Report.efficiency`, where the sampler recorded it.
    gradients : int or None
    calibration : dict or None
        With `truth`: the lists `variable`, `truth`, `rank`, `quantile`, `mean`, `sd`, `ess`,
        `ties`, `width` and `covered`, and the settings `alpha` and `fixed`.
    suggested_settings : dict or None
        What to set for a rerun, in the sampler's own words, as in `Report.suggested_settings`.
    archived : bool
        The row is kept from an earlier batch, and its files are gone or can no longer be read.
    version : str or None
        The version of mixwell that judged it.
    options : dict or None
        The options that it was judged under, where they differ from the defaults.
    modified, size : float, int or None
        When its files were last written, in seconds since 1970, and their bytes.
    replicate : str or None
        Equal in rows whose files show them to be attempts at one replicate.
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
    next_step: str | None = None
    suggested_draws: int | None = None
    suggested_burnin: int | None = None
    seconds: float | None = None
    gradients: int | None = None
    step_size: float | None = None
    ess_per_second: float | None = None
    ess_per_gradient: float | None = None
    calibration: dict[str, Any] | None = field(default=None, hash=False)
    suggested_settings: dict[str, Any] | None = field(default=None, hash=False)
    archived: bool = False
    version: str | None = None
    options: dict[str, Any] | None = field(default=None, hash=False)
    modified: float | None = None
    size: int | None = None
    replicate: str | None = None

    @property
    def ok(self) -> bool:
        """Whether the fit passed. An unreadable fit did not."""
        return self.verdict == "pass"


@dataclass(frozen=True)
class VariableRow:
    """One variable of one fit: the columns of `Summary`, with None for an undefined figure.

    Attributes
    ----------
    path, fingerprint : str
        Those of the fit's `FitRow`.
    variable : str
    mean, sd, q5, median, q95, mcse_mean, ess_bulk, ess_tail, rhat, rhat_inf : float or None
    rhat_nested, ess_nested : float or None
        Only with `superchains`.
    note : str or None
        Why a figure is undefined or limited.
    schema : int
    truth : float or None
        The true value, if the batch was given one.
    rank : int or None
        Its rank among the thinned draws, from 0 to 99.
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
    truth: float | None = None
    rank: int | None = None


def fit_row(
    report: Report,
    path: str,
    files: tuple[str, ...],
    fingerprint: str,
    notes: Sequence[str],
    calibration: dict[str, Any] | None,
) -> FitRow:
    return FitRow(
        path=path,
        verdict=report.verdict,
        reason=None if report.ok else report.findings[0].message,
        failures=tuple(codes_of(report.findings, "fail")),
        warnings=tuple(codes_of(report.findings, "warn")),
        chains=report.chains,
        draws=report.draws,
        variables=len(report.summary),
        **vars(report.worst_figures),
        messages=tuple(finding.message for finding in report.findings),
        notes=(*report.notes, *notes),
        format=report.provenance.format,
        files=files,
        fingerprint=fingerprint,
        next_step=report.next_step,
        suggested_draws=report.suggested_draws,
        suggested_burnin=report.suggested_burnin,
        **vars(report.efficiency),
        calibration=calibration,
        suggested_settings=report.suggested_settings,
    )


def badness(row: FitRow) -> float:
    """Give the worst of R-hat, ESS and divergences, each as a multiple of its usual limit."""
    is_nested = row.max_rhat_nested is not None
    rhat = row.max_rhat_nested if is_nested else row.max_rhat
    sizes = [row.min_ess_nested] if is_nested else [row.min_ess_bulk, row.min_ess_tail]
    if rhat is None or row.undefined:
        return math.inf
    share = (row.divergences or 0) / ((row.chains or 1) * (row.draws or 1))
    shortfalls = (MIN_ESS / size for size in sizes if size)
    return max((rhat - 1) / (MAX_RHAT - 1), share / _BAD_DIVERGENT_SHARE, *shortfalls)


_OF_THE_FIT = ("path", "fingerprint", "schema")
_PACKED = [each.name for each in fields(VariableRow) if each.name not in _OF_THE_FIT]
_FIGURES = _PACKED[1 : _PACKED.index("note")]


def pack_summary(summary: Summary, placed: Ranked | None) -> str:
    """Put a fit's variables in one line of text, which is cheap to send and to keep."""
    figures = [map(_defined, _column(summary, column).tolist()) for column in _FIGURES]
    notes = [note or None for note in summary.notes]
    truths = zip(placed.variable, placed.truth, placed.rank, strict=True) if placed else ()
    known = {name: (truth, None if math.isnan(rank) else int(rank)) for name, truth, rank in truths}
    rows = zip(summary.names, *figures, notes, strict=True)
    return json.dumps([(*row, *known.get(row[0], (None, None))) for row in rows])


def pack_rows(rows: Iterable[VariableRow]) -> str:
    return json.dumps(list(map(attrgetter(*_PACKED), rows)))


def unpack_rows(packed: str, path: str, fingerprint: str | None) -> Iterator[VariableRow]:
    for cells in json.loads(packed):
        # The journal of 0.1.0 lacks the last two.
        named = dict(zip(_PACKED, cells, strict=False))
        yield VariableRow(path, fingerprint=fingerprint, **named)


def _column(summary: Summary, name: str) -> NDArray[Any]:
    return summary[name] if name in summary.columns else np.full(len(summary), np.nan)


def _defined(figure: float) -> float | None:
    return None if math.isnan(figure) else float(figure)
