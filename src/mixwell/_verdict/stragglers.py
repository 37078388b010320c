"""Telling a slow variable from the unluckiest of many ESS estimates.

Among 10,000 variables with a true ESS of 900, the least estimate is often under 400.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell._verdict.evidence import Evidence

_LEAST_PEERS = 250
_PEERS_PER_STRAGGLER = 1000
_LEAST_SHARE_OF_LIMIT = 2 / 3
# On random-walk and AR(1) chains, the low quantiles of the estimate fall by up to a fifth for
# each tenfold in rarity. So 99% of arrays of n stay above their first percentile times n^-0.1.
_FALL_WITH_SIZE = 0.1


def low_by_chance(evidence: Evidence) -> NDArray[np.bool_]:
    """Mark each ESS under the limit that the other elements of the same array explain.

    A scalar has no such peers, so a slow hyperparameter is never excused.
    """
    ess, limit = evidence.least_ess, evidence.limits.min_ess
    excused = np.zeros(len(ess), dtype=bool)
    if len(ess) < _LEAST_PEERS or not (ess < limit).any():
        return excused
    arrays: dict[str, list[int]] = {}
    for column, name in enumerate(evidence.draws.names):
        arrays.setdefault(name.partition("[")[0], []).append(column)
    for columns in arrays.values():
        if len(columns) >= _LEAST_PEERS and _is_chance(ess[columns], limit):
            excused[columns] = ess[columns] < limit
    return excused


def _is_chance(ess: FloatArray, limit: float) -> bool:
    ess = ess[~np.isnan(ess)]
    if len(ess) < _LEAST_PEERS or np.sum(ess < limit) > math.ceil(len(ess) / _PEERS_PER_STRAGGLER):
        return False
    reach = float(np.quantile(ess, 0.01)) * len(ess) ** -_FALL_WITH_SIZE
    return bool(ess.min() >= max(reach, _LEAST_SHARE_OF_LIMIT * limit))
