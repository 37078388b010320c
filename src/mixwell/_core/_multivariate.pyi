"""Types of the bindings in _core/multivariate."""

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import Block, FloatArray

def orthant_peaks(
    block: Block,
    corners: NDArray[np.int64],
    directions: NDArray[np.uint8],
    edges: NDArray[np.int64],
    deals: NDArray[np.int64],
    threads: int,
) -> tuple[FloatArray, FloatArray]: ...
