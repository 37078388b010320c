"""Types of the bindings in _core/discrete."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray

def canonical_labels(labels: NDArray[np.floating[Any]], threads: int) -> FloatArray: ...

class DistanceTable:
    def __init__(self, states: NDArray[Any], metric: str) -> None: ...
    def row(self, origin: int, rows: NDArray[np.int64], threads: int) -> FloatArray: ...
