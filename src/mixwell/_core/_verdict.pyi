"""Types of the bindings in _core/verdict."""

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import Block, FloatArray

BATCHES_PER_CHAIN: int

def joint_figures(
    block: Block,
    columns: NDArray[np.int64],
    has_batches: bool,
    threads: int,
    *,
    few_chains: int,
    least_moves: int,
) -> tuple[FloatArray, FloatArray]: ...
def spread_shift(
    batch_means: Block, columns: NDArray[np.int64], threads: int
) -> tuple[FloatArray, FloatArray]: ...
def ebfmi(energy: NDArray[np.floating]) -> FloatArray: ...
def low_energy_acceptance(energy: FloatArray, accepted: FloatArray, lowest: int) -> FloatArray: ...
def echoes(
    block: Block, columns: NDArray[np.int64], bulks: FloatArray, threads: int, *, rounds: int
) -> FloatArray: ...
