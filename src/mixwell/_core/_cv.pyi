"""Types of the bindings in _core/cv."""

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import Block, FloatArray

def add_fold_draws(
    block: Block,
    densities: FloatArray,
    moments: FloatArray,
    block_length: int,
    batch_size: int,
    draws_seen: int,
    threads: int,
) -> None: ...
def shuffle_fold_blocks(
    moments: FloatArray,
    lengths: NDArray[np.int64],
    replicates: int,
    replace: bool,
    seed: int,
    threads: int,
) -> tuple[FloatArray, FloatArray]: ...
