"""Checking one fit of a batch."""

import os
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mixwell._base.errors import MixwellError
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.finding import Finding
from mixwell._verdict.report import Report
from mixwell.batch._fits import Fit, digest, file_states
from mixwell.batch._rows import FitRow, fit_row, pack_summary
from mixwell.io import read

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


def unreadable(fit: Fit, reason: str) -> Checked:
    return Checked(
        FitRow(fit.path, "unreadable", reason, files=fit.files, fingerprint=fit.fingerprint)
    )


@dataclass(frozen=True)
class Job:
    """What is the same for every fit. `options` are arguments of `diagnose`."""

    options: dict[str, Any]
    version: str
    folder: str
    per_variable: bool
    threads: int = 1
    memory: int | None = None

    def stamped(self, fit: Fit) -> Fit:
        """Fingerprint a fit. This comes before reading, so any later change shows next time."""
        states, size = file_states(fit.files)
        fingerprint = digest([fit.path, states, self.options, self.version])
        return fit._replace(fingerprint=fingerprint, size=size)

    def check(self, fit: Fit) -> Checked:
        """Check one fit. This changes the working folder, so it needs a process of its own."""
        if not fit.files:
            return unreadable(fit, f"{fit.path}: there are no files of draws under it")
        try:
            if not os.path.isabs(fit.path):  # noqa: PTH117
                os.chdir(self.folder)
            report = self._report(fit)
            row = fit_row(report, fit.path, fit.files, fit.fingerprint)
            return Checked(row, pack_summary(report.summary) if self.per_variable else None)
        except (MixwellError, OSError) as error:
            return unreadable(fit, str(error))
        except MemoryError:
            return unreadable(fit, "out of memory; lower --memory or --threads")
        except Exception as error:
            return unreadable(fit, f"internal error, {error!r}")

    def _report(self, fit: Fit) -> Report:
        before = file_states(fit.files)
        draws = read(fit.files, memory=self.memory, threads=self.threads)
        report = diagnose(draws, threads=self.threads, **self.options)
        is_flagged = any(finding.code == _CHANGED.code for finding in report.findings)
        if is_flagged or file_states(fit.files) == before:
            return report
        if report.limits.allow_unfinished and not report.limits.strict:
            return replace(report, findings=(*report.findings, replace(_CHANGED, severity="warn")))
        return replace(report, findings=(_CHANGED, *report.findings))
