"""Which variables the sampler moves, and which are computed from those, as far as a source shows.

This steers blame and the order of tables. It never decides a verdict.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell._draws.names import stem
from mixwell._draws.provenance import Provenance

LOG_DENSITIES = {
    **dict.fromkeys(("lp__", "lp", "logp", "log_density", "log_prob", "lnprob"), 1.0),
    **dict.fromkeys(("log_posterior", "log-posterior", "logpost", "posterior", "lnl"), 1.0),
    **dict.fromkeys(("minuslogpost", "potential_energy"), -1.0),
    "deviance": -0.5,
}
"""What samplers call the log density, best first, each with the factor that makes it one."""

# The parts of that density, and predictions, as users and their tools name them.
_CONVENTIONAL = re.compile(
    r"(minus|-)?(l|ln|log)?_?(lik|like|likelihood|prior)(__.*)?|lnpr|chi2(__.*)?"
    r"|.+_(rep|pred|new|tilde|sim)|yrep"
)
# Means of values that were written with six digits add up this closely.
_ROUNDING = 1e-6


def known_as_derived(
    names: Sequence[str], source: Provenance, means: FloatArray, is_constant: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Mark what the source declares to be no parameter, or else what is named as one such."""
    if not source.parameters:
        return np.array([_has_derived_name(stem(name)) for name in names], bool)
    columns_of: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if name != "lp__":
            columns_of.setdefault(stem(name), []).append(column)
    declared, is_derived, spare = (
        Counter(map(stem, source.parameters)),
        np.ones(len(names), bool),
        0,
    )
    # A constrained container has more elements than dimensions, so the parameters reach further.
    for container, columns in columns_of.items():
        if container in declared or spare > 0:
            is_derived[columns] = False
            if len(columns) >= declared[container]:
                spare += declared[container] - _dimensions(means[columns], is_constant[columns])
    return is_derived


@lru_cache(maxsize=1024)
def _has_derived_name(container: str) -> bool:
    name = container.lower()
    return name in LOG_DENSITIES or _CONVENTIONAL.fullmatch(name) is not None


def _dimensions(means: FloatArray, is_constant: NDArray[np.bool_]) -> int:
    """Count the free elements of one of Stan's types. Its constraints hold for the means too."""
    if len(means) == 1:
        return 1
    # A symmetric matrix has each element twice.
    free = len(set(means[~is_constant].tolist()))
    if is_constant[0] and means[0] == 1 and (means[is_constant] == 0).any():
        # Each further row of a correlation's Cholesky factor has a length of 1.
        return free - (math.isqrt(len(means)) - 1)
    total = float(means.sum())
    if not abs(total - np.round(total)) <= _ROUNDING * np.abs(means).sum():
        return free
    # A vector sums to 0, or each simplex to 1.
    return free - (round(total) if ((means > 0) & (means < 1)).all() else round(total) == 0)


def by_concern(concern: FloatArray, is_derived: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Order variables along the last axis: faulty before sound, then parameters first."""
    is_last = np.broadcast_to(is_derived, concern.shape)
    return np.lexsort((-concern, is_last, concern <= 1, concern == -np.inf))
