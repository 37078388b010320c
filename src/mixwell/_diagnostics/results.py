"""Shaping and printing the results of the tests."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from mixwell._base.text import counted
from mixwell._base.types import FloatArray
from mixwell._diagnostics.printout import Printout
from mixwell._draws.draws import Draws

Outcome: TypeAlias = Literal["pass", "fail", "inconclusive"]

# With fewer effective draws a test misses gross faults, so its silence is no pass.
ENOUGH_DRAWS = 100
_FORMATS = {"value": ".4f", "limit": ".4f", "p_value": ".2g", "ess": ".0f"}


def outcome_of(p_value: float, alpha: float, ess: float = math.inf) -> Outcome:
    if p_value <= alpha:
        return "fail"
    return "inconclusive" if math.isnan(p_value) or ess < ENOUGH_DRAWS else "pass"


def one_or_by_name(draws: Draws, results: Sequence[Any]) -> Any:
    """Give the one result where `rhat` gives a float, and otherwise a dict by variable name."""
    if draws.n_variables == 1 and np.isscalar(draws.arrange(np.zeros(1))):
        return results[0]
    return dict(zip(draws.names, results, strict=True))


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
