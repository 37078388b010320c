"""How far a run in progress is from an ESS target, a stopping rule and a passing verdict."""

import math
from collections.abc import Callable
from typing import Protocol, TypeAlias, runtime_checkable

from mixwell._base.text import shorten
from mixwell._draws.draws import Draws
from mixwell._verdict.finding import codes_of
from mixwell._verdict.report import Report


@runtime_checkable
class RuleDecision(Protocol):
    """What a rule of `mixwell.stopping` returns."""

    @property
    def draws_needed(self) -> float: ...
    @property
    def reason(self) -> str: ...


Rule: TypeAlias = Callable[[Draws], RuleDecision | bool]
"""A rule of `mixwell.stopping`, or any function of the draws that is true when they suffice."""


def shortfall(
    report: Report, ess: float, decision: RuleDecision | bool = True
) -> tuple[float, str]:
    """Return the further draws per chain that the target calls for, and why.

    They are 0 if all is met, infinite if more cannot help, and NaN if nothing says how many.
    """
    if lasting := report.lasting_failure:
        return math.inf, f"more draws cannot undo {lasting.code}"
    failures = dict.fromkeys(codes_of(report.findings, "fail"))
    wanted = max(ess, report.limits.min_ess if "low_ess" in failures else 0)
    shortfalls = []
    least, name = report.least_ess
    if name is not None and least < wanted:
        reason = f"the ESS of {shorten(name, 40)} is {math.floor(least):,} of {wanted:,.0f}"
        shortfalls.append((float(max(report.draws_needed(wanted), 1)), reason))
    if isinstance(decision, RuleDecision) and decision.draws_needed > 0:
        shortfalls.append((decision.draws_needed, decision.reason))
    if shortfalls:
        return max(shortfalls)
    if failures:
        return math.nan, f"the verdict fails: {', '.join(failures)}"
    if not decision:
        return math.nan, "the rule is not met"
    return 0, "the target is met and the verdict passes"
