"""Shaping and printing the results of the tests."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from mixwell import text
from mixwell.draws import Draws
from mixwell.store import FloatArray

Outcome: TypeAlias = Literal["pass", "fail", "inconclusive"]

# With fewer effective draws a test misses gross faults, so its silence is no pass.
ENOUGH_DRAWS = 100
_SHOWN_ROWS = 10


def outcome_of(p_value: float, alpha: float, ess: float = math.inf) -> Outcome:
    if p_value <= alpha:
        return "fail"
    return "inconclusive" if math.isnan(p_value) or ess < ENOUGH_DRAWS else "pass"


def one_or_by_name(draws: Draws, results: Sequence[Any]) -> Any:
    """Give the one result where `rhat` gives a float, and otherwise a dict by variable name."""
    if draws.n_variables == 1 and np.isscalar(draws.arrange(np.zeros(1))):
        return results[0]
    return dict(zip(draws.names, results, strict=True))


def p_value_table(
    names: Callable[[], Sequence[str]], columns: Mapping[str, FloatArray], alpha: float
) -> str:
    """Count the variables whose `p_value` fails, and list those with the smallest."""
    p_values = columns["p_value"]
    lines = [
        f"{int((p_values <= alpha).sum()):,} of {text.counted(len(p_values), 'variable')} beyond "
        f"the limit; chance alone puts {alpha * len(p_values):.3g} there (alpha {alpha:g} each)."
    ]
    if undefined := int(np.isnan(p_values).sum()):
        lines.append(f"No test is possible for {text.counted(undefined, 'variable')}.")
    labels = names()
    specs = {name: {"p_value": ".2g", "ess": ".0f"}.get(name, ".4f") for name in columns}
    rows = [
        [labels[row], *(text.number(columns[name][row], specs[name]) for name in columns)]
        for row in np.argsort(p_values, kind="stable")[:_SHOWN_ROWS]
    ]
    return "\n".join([*lines, text.table(["variable", *columns], rows)])
