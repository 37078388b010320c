"""Means and variances over the fits of a study, which may arrive a few at a time."""

import numpy as np

from mixwell._base.types import FloatArray


class Moments:
    """Takes arrays shaped (fit, ...), and leaves out the values that are not finite.

    A figure that too few values leave undefined is NaN.
    """

    def __init__(self, values: FloatArray) -> None:
        is_known = np.isfinite(values)
        self.count = is_known.sum(axis=0)
        with np.errstate(all="ignore"):
            self._centre = values.sum(axis=0, where=is_known) / np.maximum(self.count, 1)
            self._squares = ((values - self._centre) ** 2).sum(axis=0, where=is_known)

    def add(self, values: FloatArray) -> None:
        """Join more fits by the update of Chan, Golub and LeVeque, which loses no digits."""
        other = Moments(values)
        share = other.count / np.maximum(self.count + other.count, 1)
        with np.errstate(all="ignore"):
            step = other._centre - self._centre
            self._squares = self._squares + other._squares + step**2 * self.count * share
            self._centre = self._centre + step * share
        self.count = self.count + other.count

    @property
    def mean(self) -> FloatArray:
        return np.where(self.count > 0, self._centre, np.nan)

    @property
    def variance(self) -> FloatArray:
        return np.where(self.count > 1, self._squares / np.maximum(self.count - 1, 1), np.nan)

    @property
    def error(self) -> FloatArray:
        """The standard error of the mean."""
        return np.asarray(np.sqrt(self.variance / np.maximum(self.count, 1)))
