"""Normal laws given by their precision, one per chain."""

import numpy as np

from mixwell._base.types import FloatArray
from mixwell.samplers._chains import refuse
from mixwell.samplers._streams import Streams

_SYMMETRY_TOLERANCE = 1e-6


def times(matrices: FloatArray, vectors: FloatArray) -> FloatArray:
    """Multiply each chain's vector by its matrix, or by the one that all share."""
    return np.asarray(matrices @ vectors[..., None])[..., 0]


def factors_or_nan(matrices: FloatArray) -> FloatArray:
    """Give each matrix's lower Cholesky factor, or NaN where it has none."""
    try:
        return np.asarray(np.linalg.cholesky(matrices), dtype=float)
    except np.linalg.LinAlgError:
        if matrices.ndim == 2:
            return np.full_like(matrices, np.nan)
        return np.array([factors_or_nan(matrix) for matrix in matrices])


def cholesky(matrices: FloatArray, name: str, points: FloatArray) -> FloatArray:
    """Factor one matrix, or one per chain. An error names the chain and its row of `points`."""
    factors = factors_or_nan(matrices)
    is_bad = ~np.isfinite(factors + matrices).all(axis=(-2, -1))
    refuse(is_bad, points, f"{name} is not positive definite", "it needs positive eigenvalues")
    # The factorisation reads one triangle, and would pass over a mistake in the other.
    roots = np.sqrt(np.diagonal(matrices, axis1=-2, axis2=-1))
    gaps = np.abs(matrices - matrices.swapaxes(-2, -1)) / roots[..., None] / roots[..., None, :]
    is_bad = gaps.max(axis=(-2, -1)) > _SYMMETRY_TOLERANCE
    refuse(is_bad, points, f"{name} is not symmetric", "give both triangles")
    return factors


class Gaussian:
    """The laws N(Q⁻¹b, Q⁻¹) for a precision Q and any linear term b (Rue 2001)."""

    def __init__(self, precision: FloatArray, name: str, points: FloatArray) -> None:
        factor = cholesky(precision, name, points)
        self._factor_transposed = factor.swapaxes(-2, -1)
        self._inverse = np.asarray(np.linalg.inv(factor), dtype=float)

    def draw(self, linear: FloatArray, streams: Streams, scale: FloatArray | int = 1) -> FloatArray:
        """Draw once per chain. `scale` multiplies the deviation from the mean."""
        noise = scale * streams.normal(linear.shape[-1])
        return times(self._inverse.swapaxes(-2, -1), times(self._inverse, linear) + noise)

    def log_density(self, linear: FloatArray, values: FloatArray) -> FloatArray:
        """Give the log density, less a constant that depends on the dimension alone."""
        standard = times(self._factor_transposed, values) - times(self._inverse, linear)
        diagonal = np.diagonal(self._factor_transposed, axis1=-2, axis2=-1)
        return np.asarray((np.log(diagonal) - standard**2 / 2).sum(axis=-1))
