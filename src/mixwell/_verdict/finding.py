"""One thing that is wrong with a fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mixwell._base.strict_json import json_number
from mixwell._verdict.codes import NextStep, Severity


@dataclass(frozen=True)
class Finding:
    """What is wrong, where, and what to try.

    Attributes
    ----------
    code : str
        A stable name for programs, such as "divergences".
    severity : {"fail", "warn"}
    message : str
        What was found. Chains are numbered from 1.
    advice : str
        What to try next.
    variables : tuple of str
        Every variable concerned, worst first.
    value, limit : float or None
        The worst figure, and the limit that it broke, where the finding rests on one.
    chains : tuple of int
        The places of the chains concerned, counted from 1 whatever their labels in the message.
        Empty unless some stand out.
    cause : str or None
        The code of the finding that explains this one.
    next_step : str
        The kind of remedy, as in `Report.next_step`.
    """

    code: str
    severity: Severity
    message: str
    advice: str
    variables: tuple[str, ...] = ()
    value: float | None = None
    limit: float | None = None
    chains: tuple[int, ...] = ()
    cause: str | None = None
    next_step: NextStep = "fix_run"

    def to_dict(self) -> dict[str, Any]:
        """Return the finding as `Report.to_json` writes it."""
        return vars(self) | {
            "variables": list(self.variables),
            "value": None if self.value is None else json_number(self.value),
            "limit": None if self.limit is None else json_number(self.limit),
            "chains": list(self.chains),
        }


def codes_of(findings: Iterable[Finding], severity: Severity) -> list[str]:
    return [finding.code for finding in findings if finding.severity == severity]
