"""Checking one fit of a batch."""

import os
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from mixwell._base.errors import InputError, MixwellError, ReadError
from mixwell._base.text import some_of
from mixwell._diagnostics.entry import chosen_draws
from mixwell._draws.choices import Choices
from mixwell._draws.draws import Draws
from mixwell._draws.names import matches
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.finding import Finding
from mixwell._verdict.limits import Limits
from mixwell._verdict.report import Report
from mixwell.batch._attempts import last_written, replicate_of
from mixwell.batch._fits import Fit, digest, file_states
from mixwell.batch._rows import FitRow, fit_row, pack_summary
from mixwell.batch._truths import as_cell, read_truth
from mixwell.io import read
from mixwell.io._inputs import as_draws
from mixwell.sbc._ranks import LEVELS, ranked

# An array of (draw, variable) reads as this many chains or more, and samplers seldom run so many.
_SUSPECT_CHAINS = 100
_SELECTION = ("variables", "exclude", "burnin")
_LIMITS = frozenset(field.name for field in fields(Limits))
_CHANGED = Finding(
    "incomplete",
    "fail",
    "The files changed while they were being read.",
    "Let the sampler finish, then check again.",
)


class Checked(NamedTuple):
    """A fit's row and, if they were asked for, its packed variables."""

    row: FitRow
    variables: str | None = None
    is_unmet: bool = False
    """It may be the options that it cannot meet."""


def unreadable(fit: Fit, reason: str) -> Checked:
    row = FitRow(fit.path, "unreadable", reason, files=fit.files, fingerprint=fit.fingerprint)
    return Checked(replace(row, next_step="fix_run"))


@dataclass(frozen=True)
class Job:
    """What is the same for every fit. `options` are arguments of `read` and `diagnose`."""

    options: dict[str, Any]
    version: str
    folder: str
    per_variable: bool
    chosen: dict[str, Any]
    """What a row records: the options, those of the truth included, that are not the defaults."""
    fixed_truth: bool = False
    threads: int = 1
    memory: int | None = None

    def stamped(self, fit: Fit) -> Fit:
        """Fingerprint a fit. This comes before reading, so any later change shows next time."""
        truth = () if fit.truth is None else (fit.truth,)
        states, size = file_states(() if fit.problem else fit.files + fit.side_files + truth)
        grouping = [fit.problem, bool(fit.problem_if_alone)]
        content = [fit.path, states, grouping, self.options, self.fixed_truth, self.version]
        return fit._replace(fingerprint=digest(content), size=size)

    def check(self, fit: Fit) -> Checked:
        """Check one fit. This changes the working folder, so it needs a process of its own."""
        origin: dict[str, Any] = {"version": self.version, "options": self.chosen}
        try:
            if not os.path.isabs(fit.path):  # noqa: PTH117
                os.chdir(self.folder)
            origin["modified"], origin["size"] = last_written(fit.files)
            origin["replicate"] = replicate_of(fit, origin["modified"], self.fixed_truth)
            problem = fit.problem and unreadable(fit, f"{fit.path}: {fit.problem}")
            checked = problem or self._checked(fit)
        except (MixwellError, OSError) as error:
            checked = unreadable(fit, str(error))
        except MemoryError:
            checked = unreadable(fit, "out of memory; lower --memory or --threads")
        except Exception as error:
            checked = unreadable(fit, f"internal error, {error!r}")
        return checked._replace(row=replace(checked.row, **origin))

    def _checked(self, fit: Fit) -> Checked:
        before = file_states(fit.files)
        reading = {name: self.options[name] for name in Choices._fields if name in self.options}
        try:
            whole = read(fit.files, **reading, memory=self.memory, threads=self.threads)
        except ReadError as error:
            return unreadable(fit, str(error))._replace(is_unmet=bool(reading))
        if fit.problem_if_alone and _may_be_one_chain(whole):
            return unreadable(fit, f"{fit.path}: {fit.problem_if_alone}")
        try:
            return self._judged(fit, whole, before)
        except InputError as error:
            return unreadable(fit, str(error))._replace(is_unmet=True)
        except ReadError as error:
            return unreadable(fit, str(error))._replace(is_unmet=error.path == fit.truth)

    def _judged(self, fit: Fit, whole: Draws, before: tuple[str, int]) -> Checked:
        variables, exclude, burnin = (self.options[name] for name in _SELECTION)
        judged = (*whole.names, *whole.provenance.still_judged) if exclude else ()
        lacking = [pattern for pattern in exclude if not matches(judged, pattern)]
        draws = chosen_draws(whole, variables, [p for p in exclude if p not in lacking], burnin)
        limits = {name: value for name, value in self.options.items() if name in _LIMITS}
        report = diagnose(draws, threads=self.threads, **limits)
        placed = calibration = None
        if fit.truth is not None:
            truth = read_truth(fit.truth, as_draws(whole), draws, self.options)
            rng = np.random.default_rng(int(digest(fit.path), 16))
            placed = ranked(draws, truth, report.summary, LEVELS, rng)
            calibration = as_cell(placed, report.limits.alpha, self.fixed_truth)
        if file_states(fit.files) != before:
            report = _with_change(report)
        notes = [f"There is no {some_of(lacking)} to exclude."] if lacking else []
        row = fit_row(report, fit.path, fit.files, fit.fingerprint, notes, calibration)
        return Checked(row, pack_summary(report.summary, placed) if self.per_variable else None)


def _may_be_one_chain(draws: Draws) -> bool:
    is_bare = draws.provenance.guessed_dims > 0
    return draws.n_chains == 1 or (is_bare and draws.n_chains >= _SUSPECT_CHAINS)


def _with_change(report: Report) -> Report:
    if any(finding.code == _CHANGED.code for finding in report.findings):
        return report
    if report.limits.allow_unfinished and not report.limits.strict:
        return replace(report, findings=(*report.findings, replace(_CHANGED, severity="warn")))
    return replace(report, findings=(_CHANGED, *report.findings))
