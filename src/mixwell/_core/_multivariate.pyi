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
def stein_moments(
    block: Block, gradients: Block, batches: int, edge_width: float, threads: int
) -> FloatArray: ...
def stein_sample(
    block: Block,
    gradients: Block,
    columns: NDArray[np.int64],
    centres: FloatArray,
    sds: FloatArray,
    *,
    sign: int,
    has_shapes: bool,
    batches: int,
    edge_width: float,
    ridge: float,
) -> tuple[FloatArray, FloatArray, FloatArray | None]: ...
def stein_kernel_sums(block: Block, gradients: Block, scale: float, threads: int) -> FloatArray: ...
