"""Running any sampler until an ESS target and the verdict hold."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, Unpack

from mixwell._base.arguments import positive, whole_number
from mixwell._base.errors import InputError, warn
from mixwell._base.help import shared_help
from mixwell._base.text import counted
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS, MIN_ESS
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._draws.draws import Draws, burnin_count
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell._verdict.report import Report
from mixwell._verdict.target import Rule, shortfall
from mixwell.io._gradients import fit_with_gradients
from mixwell.io._inputs import DrawsLike
from mixwell.stopping._decision import GROWTH_BETWEEN_CHECKS

Fit = TypeVar("Fit")
Readable = TypeVar("Readable", bound=DrawsLike)

# An ESS from a short run is rough, so no step trusts it beyond doubling the run.
_MOST_GROWTH = 2
# The verdict does not say how far off it is, and each look is a chance of a lucky pass.
_GROWTH_AFTER_A_FAILURE = 1.5

TARGET_HELP = {
    "target": """
**target
    `ess`, the bulk and tail ESS that every variable must reach (400); `rule`, a rule of
    `mixwell.stopping` that must hold too; `first_check` and `max_draws`, the draws per chain at
    which to look first (500) and to give up (100,000); and `variables`, `exclude`, `burnin`,
    `threads`, the limits and a function for the `gradients`, which go to `diagnose`.""",
    "run": """
Run
    True in an `if` only if the target was met and the verdict passed. Otherwise it also warns.
    A failure that more draws cannot undo, such as many divergences, ends the run at once.""",
}


class TargetOptions(LimitOptions, total=False):
    """The arguments that say when a run may stop."""

    ess: float
    rule: Rule | None
    first_check: int
    max_draws: int
    variables: Names | None
    exclude: Names
    burnin: int | str
    gradients: Callable[[Any], Any] | None
    threads: int | None


@dataclass(frozen=True, eq=False, repr=False)
class Run(Judged, Generic[Fit]):
    """A run that stopped by itself. It is true in an `if` only when `met`.

    Attributes
    ----------
    fit : object
        All draws, in the sampler's own form.
    draws : Draws
        Those that were judged: the chosen variables, without the burn-in.
    report : Report
        The verdict on them.
    met : bool
        The target is met, and the verdict passes.
    reason : str
        What is furthest from its target, or that all is met.
    """

    fit: Fit
    draws: Draws
    report: Report
    met: bool
    reason: str

    @property
    def outcome(self) -> Outcome:
        """A pass if `met`, and otherwise a fail."""
        return "pass" if self.met else "fail"

    def __repr__(self) -> str:
        return f"{_ending(self)}.\n{self.report}"


def _ending(run: Run[Any]) -> str:
    length = counted(run.draws.n_draws, "draw")
    return f"{'Stopped' if run.met else 'Gave up'} at {length} per chain: {run.reason}"


class Pursuit:
    """Says how long the chains should grow next, until the target is met or out of reach."""

    def __init__(
        self,
        *,
        ess: float = MIN_ESS,
        rule: Rule | None = None,
        first_check: int = 500,
        max_draws: int = 100_000,
        variables: Names | None = None,
        exclude: Names = (),
        burnin: int | str = 0,
        gradients: Callable[[Any], Any] | None = None,
        threads: int | None = None,
        **limits: Unpack[LimitOptions],
    ) -> None:
        # A mistyped argument should not wait for the end of warm-up to be refused.
        Limits.from_keywords(dict(limits))
        for name, function in (("rule", rule), ("gradients", gradients)):
            if function is not None and not callable(function):
                raise InputError(f"{name} is {function!r}; give a function of the draws")
        self._gradients = gradients
        self._ess, self._rule, self._limits = positive(ess, "ess"), rule, limits
        self._variables, self._exclude, self._burnin = variables, exclude, burnin
        self._threads = resolve_threads(threads)
        fixed_burnin = burnin_count(burnin, 0)
        first = fixed_burnin + whole_number(first_check, "first_check", MIN_DRAWS_FOR_ESS)
        self.max_draws = whole_number(max_draws, "max_draws", fixed_burnin + MIN_DRAWS_FOR_ESS)
        self.length = min(first, self.max_draws)
        self.is_over = False

    def judge(self, fit: Fit, x: DrawsLike) -> Run[Fit]:
        """Judge the draws `x` of `fit`, and set `length` and `is_over`."""
        whole = checked_draws(
            x if self._gradients is None else fit_with_gradients(x, self._gradients)
        )
        draws = checked_draws(
            whole, variables=self._variables, exclude=self._exclude, burnin=self._burnin
        )
        report = diagnose(draws, threads=self._threads, **self._limits)
        needed, reason = shortfall(report, self._ess, self._rule(draws) if self._rule else True)
        self.is_over = needed in (0, math.inf) or max(whole.n_draws, self.length) >= self.max_draws
        growth = _GROWTH_AFTER_A_FAILURE if math.isnan(needed) else 1 + needed / draws.n_draws
        growth = min(max(growth, GROWTH_BETWEEN_CHECKS), _MOST_GROWTH)
        self.length = min(math.ceil(growth * max(whole.n_draws, self.length)), self.max_draws)
        return Run(fit, draws, report, needed == 0, reason)

    def follow(self, grow: Callable[[int], tuple[Fit, DrawsLike]]) -> Run[Fit]:
        """Have `grow` lengthen the chains, and give the fit and its draws, until it is over."""
        while True:
            run = self.judge(*grow(self.length))
            if self.is_over:
                return ended(run)


def ended(run: Run[Fit]) -> Run[Fit]:
    if not run.met:
        warn(_ending(run), UserWarning)
    return run


@shared_help(**TARGET_HELP)
def run_until(grow: Callable[[int], Readable], **target: Unpack[TargetOptions]) -> Run[Readable]:
    """Run any sampler until every variable has enough effective draws and the verdict passes.

    Parameters
    ----------
    grow : callable
        `grow(length)` continues the chains until each has `length` draws or more after warm-up,
        and returns all of those, as an array (chain, draw, ...) or any other form of draws.
    $target

    Returns
    -------
    $run

    Examples
    --------
    >>> chains = np.random.default_rng(1).normal(size=(4, 10_000))
    >>> run = run_until(lambda length: chains[:, :length], ess=3000)
    >>> run.met, run.fit.shape
    (True, (4, 808))
    """
    return Pursuit(**target).follow(lambda length: (fit := grow(length), fit))
