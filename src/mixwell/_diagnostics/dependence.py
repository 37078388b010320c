"""How far apart draws must lie before a test may treat them as independent.

Everything here is measured within chains. An ESS would not do: it falls when chains disagree, and
so would excuse the very fault being tested for.
"""

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell._diagnostics.statistics import Statistic, compute
from mixwell._draws.draws import Draws

# Blocks this many autocorrelation times long are as good as exchangeable.
TIMES_PER_BLOCK = 10
_RESIDUAL_CORRELATION = 0.05


def within_times(draws: Draws, threads: int | None) -> FloatArray:
    """Give each variable's autocorrelation time, in location or in scale; 1 where undefined."""
    wanted = {name: Statistic(name) for name in ("time_bulk", "time_folded")}
    bulk, folded = compute(draws, wanted, threads).values()
    return np.asarray(np.fmax(np.fmax(bulk, folded), 1))


def thinning_for(time: float) -> int:
    """Give the lag at which an AR(1) series with this time has next to no correlation left."""
    correlation = (time - 1) / (time + 1)
    if correlation <= _RESIDUAL_CORRELATION:
        return 1
    return int(np.ceil(np.log(_RESIDUAL_CORRELATION) / np.log(correlation)))


def block_edges(length: int, time: float, most: int) -> NDArray[np.int64]:
    """Cut `length` draws into at most `most` nearly equal blocks, each many times `time` long."""
    count = min(max(int(length / (TIMES_PER_BLOCK * time)), 1), most)
    return np.arange(count + 1, dtype=np.int64) * length // count
