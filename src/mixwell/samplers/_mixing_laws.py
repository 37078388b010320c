"""The latent variables that turn a regression into a normal one."""

import numpy as np
from scipy.special import log_expit, log_ndtr, ndtri_exp

from mixwell._base.types import FloatArray
from mixwell.samplers._streams import Streams

# Each series for the acceptance probability has converged to rounding on its side of this.
_SERIES_SWITCH = 4 / 3
_TERMS = np.arange(1, 9)[:, None]
_SIGNED_SQUARES, _DECAYS = (-1.0) ** (_TERMS + 1) * _TERMS**2, (1 - _TERMS**2) / 2
# Below the switch, the third term is under 1e-36 of the first.
_POLES = ((2 * _TERMS[:2] - 1) * np.pi) ** 2


def normal_below(limit: FloatArray, streams: Streams) -> FloatArray:
    """Draw standard normals below `limit`. Logarithms keep the far tail from underflowing."""
    return np.asarray(ndtri_exp(np.log(streams.uniform(limit.shape[1])) + log_ndtr(limit)))


def logistic_below(limit: FloatArray, streams: Streams) -> FloatArray:
    """Draw standard logistic variables below `limit`."""
    log_level = np.log(streams.uniform(limit.shape[1])) + log_expit(limit)
    return np.asarray(log_level - np.log(-np.expm1(log_level)))


def reciprocal_inverse_gaussian(
    rate: FloatArray, normal: FloatArray, uniform: FloatArray
) -> FloatArray:
    """Return 1/X, for X inverse Gaussian with mean 1/`rate` and shape 1.

    This is the method of Michael, Schucany and Haas (1976), in a form that holds at rate 0.
    """
    half = normal**2 / 2
    root = rate + half + np.sqrt(half * (half + 2 * rate))
    return np.where(uniform * (root + rate) <= root, root, rate**2 / root)


def logistic_variances(residuals: FloatArray, streams: Streams) -> FloatArray:
    """Draw the variance of the normal behind each logistic residual (Holmes and Held 2006)."""
    size, count = np.abs(residuals), residuals.shape[1]
    variances, pending = np.empty_like(size), np.ones(size.shape, dtype=bool)
    while pending.any():
        normal, root_choice = streams.normal(count)[pending], streams.uniform(count)[pending]
        proposed = reciprocal_inverse_gaussian(size[pending], normal, root_choice)
        variances[pending] = proposed
        pending[pending.copy()] = streams.uniform(count)[pending] > variance_acceptance(proposed)
    return variances


def variance_acceptance(variance: FloatArray) -> FloatArray:
    """The density of (2K)², for Kolmogorov's K, over its bound exp(-variance / 2)."""
    large = (_SIGNED_SQUARES * np.exp(_DECAYS * variance)).sum(axis=0)
    low = np.minimum(variance, _SERIES_SWITCH)
    terms = (_POLES - low) * np.exp(low / 2 - _POLES / (2 * low) - 2.5 * np.log(low))
    small = np.sqrt(2 * np.pi) * terms.sum(axis=0)
    return np.asarray(np.where(variance > _SERIES_SWITCH, large, small))
