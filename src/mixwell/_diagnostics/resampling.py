"""P-values and limits from shuffled copies of a statistic that is large when chains disagree."""

import math

import numpy as np

from mixwell._base.arguments import whole_number
from mixwell._base.types import FloatArray

MAX_REPLICATES = 1_000_000


def replicate_count(replicates: int | None, alpha: float, least: int) -> int:
    """Check `replicates`, or choose enough of them to see ten beyond the limit."""
    if replicates is None:
        return max(least, math.ceil(min(10 / alpha, 50_000)))
    return whole_number(replicates, "replicates", most=MAX_REPLICATES)


def shuffled_p_value(observed: float, shuffled: FloatArray) -> float:
    if math.isnan(observed):
        return math.nan
    # A shuffle that only renames the chains must count, whatever its rounding.
    reached = (shuffled >= observed) | np.isclose(shuffled, observed, rtol=1e-12, atol=0)
    return (1 + int(reached.sum())) / (len(shuffled) + 1)


def shuffled_limit(shuffled: FloatArray, alpha: float) -> float:
    """Give the value that the statistic must exceed for a p-value of `alpha` or less."""
    beyond = math.floor(alpha * (len(shuffled) + 1))
    return float(np.sort(shuffled)[-beyond]) if beyond else math.inf


def log_arrangements(chains: int, blocks: int) -> float:
    """Give the log of the number of ways to deal `blocks` blocks to each of `chains` chains."""
    return math.lgamma(chains * blocks + 1) - chains * math.lgamma(blocks + 1)
