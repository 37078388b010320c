"""What a run in progress must reach: an ESS, a stopping rule and a passing verdict."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias, Unpack, runtime_checkable

from mixwell._base.arguments import function_of_draws, name_list, positive
from mixwell._base.errors import InputError
from mixwell._base.text import shorten
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Names
from mixwell._diagnostics.conventions import GROWTH_BETWEEN_CHECKS
from mixwell._diagnostics.entry import chosen_draws
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._draws.draws import Draws, burnin_count
from mixwell._verdict.diagnose import judge
from mixwell._verdict.finding import codes_of
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell._verdict.report import Report

# An ESS from a short run is rough, so no step trusts it beyond doubling the run.
_MOST_GROWTH = 2
# A failed verdict or a plain False does not say how many draws are missing. The steps are then
# long, because each look is another chance of a lucky pass.
GROWTH_WITHOUT_AN_ESTIMATE = 1.5
_LONGER_THAN_ANY_CHAIN = 10**12


@runtime_checkable
class RuleDecision(Protocol):
    """What a rule of `mixwell.stopping` returns."""

    @property
    def draws_needed(self) -> float: ...
    @property
    def reason(self) -> str: ...


Rule: TypeAlias = Callable[[Draws], RuleDecision | bool]
"""A rule of `mixwell.stopping`, or any function of the draws that is true when they suffice."""


@dataclass(frozen=True)
class Check(Judged):
    """One judgement of a run in progress. It is true in an `if` only when `met`.

    Attributes
    ----------
    report : Report
        The verdict on the chains, cut to the shortest.
    met : bool
        These draws meet the target, and the verdict passes.
    reason : str
        Why, or why not.
    draws_needed : float
        About how many more draws per chain the target takes. It is infinite if more will not
        help, and NaN if nothing says how many.
    next_check : float
        The draws per chain, with any burn-in, at which to look again. Infinite if that is useless.
    """

    report: Report
    met: bool
    reason: str
    draws_needed: float
    next_check: float

    @property
    def outcome(self) -> Outcome:
        """A pass if `met`, and otherwise a fail."""
        return "pass" if self.met else "fail"


class Target:
    """The whole target. Calling it judges the draws so far, so it is itself a `Rule`.

    Its arguments are checked here, so that a typing error is refused before any sampling.
    """

    def __init__(
        self,
        *,
        ess: float | None = None,
        rule: Rule | None = None,
        variables: Names | None = None,
        exclude: Names = (),
        burnin: int | str = 0,
        threads: int | None = None,
        **limits: Unpack[LimitOptions],
    ) -> None:
        self.limits, self.burnin = Limits.from_keywords(limits), burnin
        if burnin_count(burnin, _LONGER_THAN_ANY_CHAIN) >= _LONGER_THAN_ANY_CHAIN:
            raise InputError(f"a burn-in of {burnin} leaves nothing of any run")
        self._ess = 0 if ess is None else positive(ess, "ess")
        self._rule = function_of_draws(rule, "rule")
        self._variables = None if variables is None else name_list(variables, "variables")
        self._exclude = name_list(exclude, "exclude")
        self._threads = resolve_threads(threads)

    def selected(self, draws: Draws) -> Draws:
        """Keep the chosen variables."""
        return chosen_draws(draws, self._variables, self._exclude)

    def judged_part(self, draws: Draws) -> Draws:
        """Keep the chosen variables, without the burn-in."""
        return chosen_draws(draws, self._variables, self._exclude, self.burnin)

    def draws_beyond_burnin(self, length: int) -> int:
        return length - burnin_count(self.burnin, length)

    def __call__(self, whole: Draws) -> Check:
        draws = self.judged_part(whole)
        report = judge(draws, self.limits, self._threads)
        needed, reason = _shortfall(report, self._ess, self._rule(draws) if self._rule else True)
        growth = GROWTH_WITHOUT_AN_ESTIMATE if math.isnan(needed) else 1 + needed / draws.n_draws
        growth = min(max(growth, GROWTH_BETWEEN_CHECKS), _MOST_GROWTH)
        next_check = math.inf if needed == math.inf else math.ceil(growth * whole.n_draws)
        return Check(report, needed == 0, reason, needed, next_check)


def _shortfall(report: Report, ess: float, decision: RuleDecision | bool) -> tuple[float, str]:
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
