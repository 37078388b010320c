"""Shaping and printing the results of the tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from mixwell._base.text import counted
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import MIN_ESS_TO_JUDGE
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.statistics import Statistic, compute
from mixwell._draws.draws import Draws

Outcome: TypeAlias = Literal["pass", "fail", "inconclusive"]
Result = TypeVar("Result", bound="Judged")

_FORMATS = {"value": ".4f", "limit": ".4f", "p_value": ".2g", "ess": ".0f"}


class Judged:
    """The base of every test's result, which is true in an `if` only when the test passed.

    A subclass gives `outcome`, as a field or a property.
    """

    if TYPE_CHECKING:

        @property
        def outcome(self) -> Outcome: ...

    @property
    def ok(self) -> bool:
        """Whether the outcome is a pass."""
        return self.outcome == "pass"

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True, repr=False, eq=False)
class JudgedVariables(Printed, Judged):
    """The base of results that hold a test of each variable, and one `outcome` for them all."""

    outcome: Outcome = field(kw_only=True)

    def __repr__(self) -> str:
        return f"{self.printout}\nOutcome, all variables together: {self.outcome}."


def outcome_of(p_value: float, alpha: float, ess: float = math.inf) -> Outcome:
    if p_value <= alpha:
        return "fail"
    return "inconclusive" if math.isnan(p_value) or ess < MIN_ESS_TO_JUDGE else "pass"


def outcome_of_tests(
    draws: Draws, p_values: FloatArray, alpha: float, ess: FloatArray | float = math.inf
) -> Outcome:
    """Join tests shaped (..., variable). They share `alpha`, so that their number fails no fit."""
    is_open = np.isnan(p_values) | (ess < MIN_ESS_TO_JUDGE)
    return outcome_of_all(draws, beyond_chance(p_values, alpha), is_open)


def outcome_of_all(
    draws: Draws, has_failed: NDArray[np.bool_], is_open: NDArray[np.bool_]
) -> Outcome:
    """Join checks shaped (..., variable). One left open forbids a pass, except of a constant."""
    if has_failed.any():
        return "fail"
    if is_open.all():
        return "inconclusive"
    if not is_open.any():
        return "pass"
    doubtful = draws.take(np.nonzero(is_open)[-1])
    is_constant = compute(doubtful, {"value": Statistic("is_constant")}, 1)["value"]
    return "pass" if (is_constant == 1).all() else "inconclusive"


class ResultsByName(Judged, dict[str, Result]):
    """A dict with each variable's test, and one `outcome` for them all."""

    outcome: Outcome


def one_or_all(
    draws: Draws,
    results: Sequence[Result],
    p_values: Sequence[float],
    alpha: float,
    least_p_value: float = 0,
) -> Result | ResultsByName[Result]:
    """Give the one result where `rhat` gives a float, and otherwise all, which share `alpha`.

    A simulated p-value at `least_p_value` may truly be smaller still, so it forbids a pass.
    """
    if draws.n_variables == 1 and np.isscalar(draws.arrange(np.zeros(1))):
        return results[0]
    joined, p = ResultsByName(zip(draws.names, results, strict=True)), np.array(p_values)
    is_open = np.array([result.outcome == "inconclusive" for result in results], dtype=bool)
    joined.outcome = outcome_of_all(draws, beyond_chance(p, alpha), is_open | (p <= least_p_value))
    return joined


def beyond_chance(p_values: FloatArray, alpha: float) -> NDArray[np.bool_]:
    """Mark the tests that fail when all that are defined share `alpha`."""
    return p_values <= alpha / max(int(np.count_nonzero(~np.isnan(p_values))), 1)


def p_value_printout(
    title: str, draws: Draws, columns: Mapping[str, FloatArray], alpha: float
) -> Printout:
    """Count the variables whose `p_value` fails, and list those with the smallest."""
    p_values = columns["p_value"]
    meaning = (
        f"{title}: {(p_values <= alpha).sum():,} of {counted(len(p_values), 'variable')} beyond "
        f"the limit; chance alone puts {alpha * len(p_values):.3g} there (alpha {alpha:g} each)."
    )
    if undefined := int(np.isnan(p_values).sum()):
        meaning += f"\nNo test is possible for {counted(undefined, 'variable')}."
    return Printout(meaning, draws.name_source, columns, -np.nan_to_num(p_values, nan=2), _FORMATS)
