"""The map between bounded parameters and the whole real line."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from mixwell._base.errors import InputError
from mixwell._base.types import FloatArray
from mixwell.samplers._arguments import per_coordinate


class Bounds:
    """Open intervals, one per coordinate: a logarithm frees one bound, and a logit two."""

    def __init__(self, lower: ArrayLike, upper: ArrayLike, size: int) -> None:
        self._lower = per_coordinate(lower, "lower", size)
        self._upper = per_coordinate(upper, "upper", size)
        if (self._lower >= self._upper).any():
            raise InputError(f"lower is {lower!r} and upper is {upper!r}; put lower below upper")
        self._has_lower, self._has_upper = np.isfinite(self._lower), np.isfinite(self._upper)
        self._is_bounded = self._has_lower | self._has_upper
        self.exist = bool(self._is_bounded.any())

    def contain(self, values: FloatArray) -> NDArray[np.bool_]:
        return np.asarray(((self._lower < values) & (values < self._upper)).all(axis=1))

    def free(self, values: FloatArray) -> FloatArray:
        if not self.exist:
            return values
        from_lower, from_upper = self._log_distances(values)
        return np.where(self._is_bounded, from_lower - from_upper, values)

    def bound(self, free: FloatArray) -> FloatArray:
        """Invert `free`. Rounding can put a far value on its bound."""
        if not self.exist:
            return free
        lower, upper = self._lower, self._upper
        with np.errstate(over="ignore", invalid="ignore"):
            one_sided = np.where(self._has_lower, lower + np.exp(free), upper - np.exp(-free))
            two_sided = lower + (upper - lower) * expit(free)
        bounded = np.where(self._has_lower & self._has_upper, two_sided, one_sided)
        return np.where(self._is_bounded, bounded, free)

    def log_jacobian(self, values: FloatArray) -> FloatArray:
        """Give the log derivative of `bound` where it yields `values`, less a constant."""
        return np.asarray(np.add(*self._log_distances(values)).sum(axis=1))

    def _log_distances(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        return (
            np.log(np.where(self._has_lower, values - self._lower, 1)),
            np.log(np.where(self._has_upper, self._upper - values, 1)),
        )
