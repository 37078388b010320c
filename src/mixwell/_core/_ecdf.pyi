"""Types of the bindings in _core/ecdf."""

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import Block, FloatArray

def ecdf_tails(
    chains: int, draws: int, points: int, width: int, threads: int
) -> tuple[NDArray[np.int64], FloatArray]: ...
def ecdf_simulate(
    chains: int,
    draws: int,
    first: NDArray[np.int64],
    tails: FloatArray,
    replicates: int,
    seed: int,
    threads: int,
) -> FloatArray: ...
def ecdf_coverage(
    chains: int, draws: int, lower: NDArray[np.int64], upper: NDArray[np.int64]
) -> float: ...
def ecdf_counts(block: Block, points: int, seed: int, threads: int) -> FloatArray: ...
