"""Running any sampler until an ESS target and the verdict hold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar, Unpack

from mixwell._base.arguments import function_of_draws, whole_number
from mixwell._base.errors import warn
from mixwell._base.help import shared_help
from mixwell._base.text import counted
from mixwell._base.types import Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS, MIN_ESS
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._draws.draws import Draws, burnin_count
from mixwell._verdict.limits import LimitOptions
from mixwell._verdict.pursuit import Pursuit
from mixwell._verdict.report import Report
from mixwell._verdict.target import Rule, Target
from mixwell.io._gradients import fit_with_gradients
from mixwell.io._inputs import DrawsLike

Fit = TypeVar("Fit")
Readable = TypeVar("Readable", bound=DrawsLike)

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
        The draws that were judged, with all their variables, in the sampler's own form. From
        `run_until`, it is what `grow` last returned.
    draws : Draws
        The same draws of the chosen variables, with the sampler's statistics.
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


class Supervisor:
    """Judges a sampler's draws at each look, and keeps the latest result."""

    def __init__(
        self,
        *,
        ess: float = MIN_ESS,
        first_check: int = 500,
        max_draws: int = 100_000,
        gradients: Callable[[Any], Any] | None = None,
        **options: Any,
    ) -> None:
        self._target = Target(ess=ess, **options)
        self._gradients = function_of_draws(gradients, "gradients")
        fixed_burnin = burnin_count(self._target.burnin, 0)
        self.pursuit = Pursuit(
            fixed_burnin + whole_number(first_check, "first_check", MIN_DRAWS_FOR_ESS),
            whole_number(max_draws, "max_draws", fixed_burnin + MIN_DRAWS_FOR_ESS),
        )
        self._latest: Run[Any] | None = None

    def look(self, x: DrawsLike) -> None:
        """Judge all the draws so far, as `diagnose` would."""
        whole = fit_with_gradients(x, self._gradients)
        check = self._target(whole)
        self.pursuit.heed(check, whole.n_draws)
        self._latest = Run(
            x, self._target.judged_part(whole), check.report, check.met, check.reason
        )

    def follow(self, grow: Callable[[int], DrawsLike]) -> None:
        """Have `grow` lengthen the chains and give their draws, until the run is over."""
        while not self.pursuit.is_over:
            self.look(grow(self.pursuit.length))

    def result(self, cut: Callable[[Any, slice], Fit]) -> Run[Fit]:
        """Give the latest run. `cut(x, rows)` makes its `fit` of the rows that were judged."""
        if (run := self._latest) is None:
            # Only Ctrl-C ends a sampler before the first look.
            raise KeyboardInterrupt
        if not run.met:
            warn(_ending(run), UserWarning)
        first = run.draws.provenance.burnin_dropped
        return replace(run, fit=cut(run.fit, slice(first, first + run.draws.n_draws)))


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
    supervisor = Supervisor(**target)
    supervisor.follow(grow)
    return supervisor.result(lambda fit, rows: fit)
