"""Types of the bindings in _core/predict."""

import numpy as np
from numpy.typing import NDArray

class Formula:
    steps_used: int
    def __init__(
        self, links: NDArray[np.int32], numbers: NDArray[np.float64], inputs: int, output: int
    ) -> None: ...
    def cost(self, points: int) -> float: ...
    def __call__(
        self, points: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
