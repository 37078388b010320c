"""Judging the draws so far against a target and the verdict."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.text import shorten
from mixwell._base.types import FloatArray
from mixwell._diagnostics.statistics import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.summary import Summary
from mixwell._draws.draws import Draws, burnin_count
from mixwell._verdict.diagnose import chosen_draws, diagnose
from mixwell._verdict.limits import Limits
from mixwell._verdict.report import Report
from mixwell.stopping import Decision
from mixwell.watch._status import Check

Rule: TypeAlias = Callable[..., Decision]

# These stay in the draws however long the run goes on.
_LASTING = ("divergences", "non_finite", "identical_chains")


@dataclass(frozen=True)
class Target:
    ess: float
    rule: Rule | None
    limits: Limits
    variables: list[str] | None
    exclude: list[str]
    burnin: int | str
    threads: int

    def __post_init__(self) -> None:
        # A mistyped burn-in should not wait for the end of warm-up to be refused.
        Draws(np.broadcast_to(0.0, (1, _core.MAX_DRAWS_PER_VARIABLE, 1))).drop_burnin(self.burnin)

    def check_names(self, names: Sequence[str]) -> None:
        """Refuse a selection that matches nothing, without waiting for draws."""
        chosen_draws(Draws(np.zeros((1, 1, len(names))), names), self.variables, self.exclude)

    def can_judge(self, draws: int) -> bool:
        """Tell whether a running chain has enough draws beyond the burn-in."""
        return draws - burnin_count(self.burnin, draws) >= MIN_DRAWS_FOR_ESS

    def check(self, draws: Draws, *, is_finished: bool) -> Check | None:
        """Judge `draws`, or return None while there are too few beyond the burn-in."""
        draws = chosen_draws(draws, self.variables, self.exclude)
        try:
            draws = draws.drop_burnin(self.burnin)
        except InputError:  # The burn-in is valid, so it leaves nothing yet.
            return None
        if not is_finished:
            if draws.n_draws < MIN_DRAWS_FOR_ESS:
                return None
            # Running chains are unfinished and unequal by nature.
            running = replace(draws.provenance, incomplete=(), chain_lengths=())
            draws = draws.replace(provenance=running)
        report = diagnose(draws, threads=self.threads, **vars(self.limits))
        needed, reason = self._shortfall(report, draws)
        if lasting := lasting_failure(report):
            needed, reason = math.inf, f"more draws cannot undo {lasting}"
        elif needed == 0 and not report.ok:
            codes = (finding.code for finding in report.findings if finding.severity == "fail")
            needed, reason = math.nan, f"the verdict fails: {', '.join(dict.fromkeys(codes))}"
        return Check(report, needed == 0, reason, needed)

    def _shortfall(self, report: Report, draws: Draws) -> tuple[float, str]:
        """Return the further draws per chain that the ESS and the rule call for, and why."""
        is_low = any(finding.code == "low_ess" for finding in report.findings)
        summary, wanted = report.summary, max(self.ess, self.limits.min_ess if is_low else 0)
        ess = _least_ess(summary)
        worst = int(ess.argmin())
        shortfalls = [(0.0, "the target is met and the verdict passes")]
        if ess[worst] < wanted:
            name = shorten(summary.names[worst], 40)
            needed = float(np.ceil(report.draws * (wanted / ess[worst] - 1)))
            reason = f"the ESS of {name} is {math.floor(ess[worst]):,} of {wanted:,.0f}"
            shortfalls.append((max(needed, 1), reason))
        if self.rule and not (decision := self.rule(draws, threads=self.threads)):
            shortfalls.append((decision.draws_needed, decision.reason))
        return max(shortfalls)


def _least_ess(summary: Summary) -> FloatArray:
    """Give each variable's ESS. Where chains are too short for the usual ones, it is the nested."""
    ess = np.minimum(summary["ess_bulk"], summary["ess_tail"])
    if "ess_nested" in summary.columns:
        ess = np.where(np.isnan(ess), summary["ess_nested"], ess)
    # The verdict speaks for a variable that has none: it fails, unless it is constant.
    return np.where(np.isnan(ess), np.inf, ess)


def lasting_failure(report: Report) -> str | None:
    """Name a failure that more draws cannot cure."""
    return next((finding.code for finding in report.findings if finding.code in _LASTING), None)
