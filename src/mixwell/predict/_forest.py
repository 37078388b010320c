"""A random forest held as plain arrays, and the share of each feature in its answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees. A node's left child follows it, and a leaf has `feature` -1."""

    roots: NDArray[np.int32]
    feature: NDArray[np.int16]
    threshold: NDArray[np.float32]  # go left at or below it
    right: NDArray[np.int32]
    risk: NDArray[np.float32]  # the share of the node's training programs that failed

    @property
    def base_risk(self) -> float:
        return float(self.risk[self.roots].mean(dtype=float))

    def contributions(self, values: NDArray[np.float32]) -> NDArray[np.float64]:
        """Credit each step's change in risk to the feature tested. The sum is risk - base risk."""
        credit = np.zeros(len(values))
        nodes = self.roots
        while len(nodes := nodes[self.feature[nodes] >= 0]):
            tested = self.feature[nodes]
            below = np.where(values[tested] <= self.threshold[nodes], nodes + 1, self.right[nodes])
            np.add.at(credit, tested, self.risk[below].astype(float) - self.risk[nodes])
            nodes = below
        return credit / len(self.roots)
