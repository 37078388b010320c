"""Whether to stop, given how far each variable is from a rule's target."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Generic

import numpy as np

from mixwell._base.arguments import whole_number
from mixwell._base.errors import InputError
from mixwell._base.text import counted, shorten
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import (
    GROSS_RHAT,
    GROWTH_BETWEEN_CHECKS,
    MIN_DRAWS_FOR_ESS,
    MIN_ESS_TO_JUDGE,
)
from mixwell._diagnostics.forms import Form
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.results import Judged, Outcome
from mixwell.stopping._estimates import Estimates


@dataclass(frozen=True, repr=False, eq=False)
class Decision(Printed, Judged, Generic[Form]):
    """Whether a run is long enough. It is true in an `if` only when `met`.

    Attributes
    ----------
    met : bool
        The rule holds for every variable that is not constant. So do its safeguards: `min_draws`,
        an ESS of 100 and an R-hat of at most 1.05.
    reason : str
        What is furthest from its target, or that all is met.
    draws_needed : float
        About how many more draws each chain needs: 0 if `met`, and infinite if more will not help.
    next_check : int
        The draws per chain at which to ask again. Asking more often favours a lucky stop.
    mean, half_width : float or ndarray, shape (...)
        An interval of confidence 1 - `alpha` for each variable's mean.
    """

    met: bool
    reason: str
    draws_needed: float
    next_check: int
    mean: Form
    half_width: Form

    @property
    def outcome(self) -> Outcome:
        """A pass if `met`, and otherwise a fail."""
        return "pass" if self.met else "fail"


def decide(
    estimates: Estimates, half_width: FloatArray, growth: FloatArray, miss: str, min_draws: int
) -> Decision:
    """Add the safeguards to a rule.

    `growth` is, for each variable, the factor by which the run must grow to meet the rule. `miss`
    says what is wrong if that is above 1, with `{}` for the name of the variable.
    """
    if len(growth) == 0:
        raise InputError("x has no variables; give at least one")
    # Short of the last two, an estimate of the error is itself not to be trusted.
    demands = {
        miss: growth,
        f"the ESS of {{}} is below {MIN_ESS_TO_JUDGE}": MIN_ESS_TO_JUDGE / estimates.ess,
        f"the R-hat of {{}} is above {GROSS_RHAT}": (estimates.rhat**2 - 1) / (GROSS_RHAT**2 - 1),
    }
    table = np.where(estimates.is_constant, 0, list(demands.values()))
    least = max(
        math.ceil(whole_number(min_draws, "min_draws", 0) / estimates.chains), MIN_DRAWS_FOR_ESS
    )
    length, reason = _length_needed(estimates, table, list(demands), least)
    needed = max(float(np.ceil(length)) - estimates.draws, 0)

    if needed == 0:
        meaning = f"Stop: {reason}."
    elif needed == math.inf:
        meaning = f"Not met, and more draws may not help: {reason}."
    else:
        meaning = f"Keep going for about {counted(int(needed), 'more draw')} per chain: {reason}."
    columns = {"mean": estimates.mean, "half_width": half_width}
    columns |= {"ess": estimates.ess, "rhat": estimates.rhat}
    return Decision(
        met=needed == 0,
        reason=reason,
        draws_needed=needed,
        next_check=max(math.ceil(GROWTH_BETWEEN_CHECKS * estimates.draws), least),
        mean=estimates.arrange(estimates.mean),
        half_width=estimates.arrange(half_width),
        printout=Printout(meaning, estimates.name_source, columns, table.max(axis=0)),
    )


def _length_needed(
    estimates: Estimates, growth: FloatArray, misses: list[str], least: int
) -> tuple[float, str]:
    """Return the draws per chain that meet every demand, and the demand that sets them."""

    def name(column: int) -> str:
        return shorten(estimates.name_source()[column], 40)

    too_short = (least, f"the run is shorter than {least:,} draws per chain")
    if len(bad := np.flatnonzero(np.isnan(estimates.mean) & ~estimates.is_constant)):
        return math.inf, f"{name(int(bad[0]))} has a draw that is not finite"
    if estimates.draws < MIN_DRAWS_FOR_ESS:
        return too_short
    if estimates.is_constant.all():
        return math.inf, "no variable has moved"
    # The first NaN counts as the largest.
    demand, column = divmod(int(np.argmax(growth)), growth.shape[1])
    length = float(growth[demand, column]) * estimates.draws
    if math.isnan(length):
        return math.inf, f"the error of {name(column)} cannot be estimated"
    if length > max(least, estimates.draws):
        return length, misses[demand].format(name(column))
    return too_short if least > estimates.draws else (0, "the target is met")
