"""The verdict on one fit."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from mixwell._base.strict_json import dumps, json_numbers
from mixwell._base.text import describe_size
from mixwell._base.types import FloatArray
from mixwell._diagnostics.hmc import HmcChecks
from mixwell._diagnostics.summary import Summary
from mixwell._draws.provenance import Provenance
from mixwell._verdict import display
from mixwell._verdict.finding import Finding
from mixwell._verdict.limits import Limits
from mixwell._verdict.superchains import COLUMNS as NESTED_COLUMNS

SCHEMA = 1


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Whether a fit can be trusted, and why. It is true in an `if` only when `ok`.

    Attributes
    ----------
    findings : tuple of Finding
        Failures first, then warnings.
    summary : Summary
    chains, draws : int
        The chains, and the draws per chain, that were judged.
    notes : tuple of str
        What was dropped, not judged or unknown.
    hmc : HmcChecks
    provenance : Provenance
    limits : Limits
    concern : ndarray
        For each variable, its worst figure as a multiple of that figure's limit.
    """

    findings: tuple[Finding, ...]
    summary: Summary
    chains: int
    draws: int
    notes: tuple[str, ...]
    hmc: HmcChecks
    provenance: Provenance
    limits: Limits
    concern: FloatArray

    @property
    def ok(self) -> bool:
        return all(finding.severity != "fail" for finding in self.findings)

    @property
    def verdict(self) -> Literal["pass", "fail"]:
        return "pass" if self.ok else "fail"

    @property
    def constant(self) -> tuple[str, ...]:
        """The constant variables, which are not judged."""
        rows = zip(self.summary.names, self.summary.notes, strict=True)
        return tuple(name for name, note in rows if note == "constant")

    def __bool__(self) -> bool:
        return self.ok

    def worst_rows(self, count: int = 5) -> list[int]:
        """Give the summary's rows of most concern, worst first. Constant variables are left out."""
        rows = np.argsort(-self.concern, kind="stable")[:count]
        return [int(row) for row in rows if self.concern[row] > -np.inf]

    def worst(self, count: int = 5) -> list[str]:
        """Name the variables of `worst_rows`."""
        return [self.summary.names[row] for row in self.worst_rows(count)]

    def headline(self) -> str:
        """Give the verdict and the size of the fit in one line."""
        size = describe_size(self.chains, self.draws, len(self.summary))
        if not self.ok:
            return f"FAIL: do not trust these draws yet ({size})"
        return f"PASS: {'with warnings' if self.findings else 'no sign of trouble'} ({size})"

    def to_dict(self) -> dict[str, Any]:
        """Return the content of `to_json`."""
        summary = self.summary
        keys = (*summary.columns, "note")
        columns = [json_numbers(summary[column]) for column in summary.columns]
        rows = zip(*columns, [note or None for note in summary.notes], strict=True)
        return {
            "schema": SCHEMA,
            "verdict": self.verdict,
            "chains": self.chains,
            "draws": self.draws,
            "format": self.provenance.format,
            "paths": list(self.provenance.paths),
            "findings": [vars(f) | {"variables": list(f.variables)} for f in self.findings],
            "notes": list(self.notes),
            "constant": list(self.constant),
            "sampler": {
                name: None if figures is None else json_numbers(figures)
                for name, figures in vars(self.hmc).items()
            },
            "limits": asdict(self.limits),
            "variables": {
                name: dict(zip(keys, row, strict=True))
                for name, row in zip(summary.names, rows, strict=True)
            },
        }

    def to_json(self) -> str:
        """Return strict JSON: an undefined figure is null, and an infinite one is "Infinity"."""
        return dumps(self.to_dict())

    def to_text(self, width: int = 100, height: int = 40) -> str:
        """Lay out the verdict, findings and worst variables within `height` lines."""
        return display.as_text(self._page(), width, height)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return display.as_html(self._page())

    def _page(self) -> display.Page:
        usual = ("rhat", "rhat_inf", "ess_bulk", "ess_tail")
        columns = NESTED_COLUMNS if self.limits.superchains else usual
        header, rows = self.summary.cells(self.worst_rows(), columns)
        return display.Page(self.headline(), self.findings, self.notes, header, rows)
