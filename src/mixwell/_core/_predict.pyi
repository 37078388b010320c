"""Types of the bindings in _core/predict."""

import numpy as np
from numpy.typing import NDArray

class Formula:
    def __init__(
        self, links: NDArray[np.int32], numbers: NDArray[np.float64], inputs: int
    ) -> None: ...
    def __call__(
        self, points: NDArray[np.float64], output: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
