"""Series whose means the target fixes, and the test of those means."""

from typing import NamedTuple

import numpy as np

from mixwell import _core
from mixwell._base.types import Block, Columns, Flags, FloatArray
from mixwell._verdict.tuning import BIAS

_TRUE_MEANS = np.array([[0.0], [1.0]])


class Series(NamedTuple):
    """The kernel's figures. The first four have a row for the location and one for the spread."""

    mean: FloatArray
    error: FloatArray
    skewness: FloatArray
    degrees: FloatArray
    edge_share: FloatArray
    edge_distance: FloatArray
    centre: FloatArray
    sd: FloatArray
    gradient_sd: FloatArray
    is_whole: FloatArray

    @classmethod
    def of(cls, table: FloatArray, sign: int = 1) -> "Series":
        if sign < 0:
            table[[0, 1, 4, 5]] *= sign
        return cls(*table[:12].reshape(6, 2, -1), *table[12:])

    def edge_terms(self, columns: Columns | slice = np.s_[:]) -> FloatArray:
        """Bound what the density at the extreme draws adds to each mean, should it end there."""
        density = self.edge_share[:, columns] / BIAS.edge_width
        of_location = np.maximum(*density) / (self.sd[columns] * self.gradient_sd[columns])
        return np.array([of_location, np.add(*(density * self.edge_distance[:, columns]))])

    def may_be_off(self, is_tested: Flags) -> bool:
        """Tell cheaply whether any mean is far enough off to matter, by chance or not."""
        return bool(np.count_nonzero((np.abs(self.mean - _TRUE_MEANS) > BIAS.harmless) & is_tested))

    def are_off(self, limit: FloatArray | float, allowance: FloatArray) -> Flags:
        """Mark the means that are off beyond chance, and by more than `allowance` can explain."""
        gap = self.mean - _TRUE_MEANS
        matters = np.abs(gap) > BIAS.harmless + allowance
        if not np.count_nonzero(matters):
            return np.asarray(matters)
        # Hall's (1992) cubic removes the skewness of t, and Wallace's formula its heavier tails.
        t, bend = gap / self.error, self.skewness / 3
        t = t * (1 + bend * t * (1 + bend * t / 3)) + bend / 2
        squared_deviate = np.maximum(self.degrees - 0.5, 0) * np.log1p(t * t / self.degrees)
        return np.asarray(matters & (squared_deviate > np.square(limit)))

    def sizes(self) -> tuple[FloatArray, FloatArray]:
        """Give the shift in sds, and the ratio of sds, that a normal target would need."""
        ratio = np.sqrt(np.maximum(self.mean[1], 0))
        return -self.mean[0] * ratio, ratio


def most_at_edge(size: int) -> float:
    """Give the share of so many draws that lies near an extreme only if a hard bound is there."""
    return BIAS.edge_share + BIAS.edge_draws / size


def moments(positions: Block, values: Block, threads: int) -> FloatArray:
    batches = min(BIAS.batches, positions.shape[0] * positions.shape[1])
    return _core.stein_moments(positions, values, batches, BIAS.edge_width, threads)
