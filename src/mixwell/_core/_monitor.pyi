"""Types of the bindings in _core/monitor."""

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import Block, FloatArray

MONITOR_ROWS: int

def monitor_update(
    block: Block, values: FloatArray, seen: NDArray[np.int64], first: int, threads: int
) -> None: ...
def monitor_rows() -> dict[str, slice]: ...
