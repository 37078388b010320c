"""Seeded chains with known properties."""

import numpy as np
from scipy.signal import lfilter


def ar1(rng, phi, shape):
    """Stationary AR(1) chains of unit variance, shaped (chain, draw, ...)."""
    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - phi**2)
    return np.ascontiguousarray(lfilter([1.0], [1.0, -phi], noise, axis=1))


def lehmer_uniforms(chains, draws):
    """Uniforms that any language can rebuild, from the minimal standard generator."""
    state, values = 1, []
    for _ in range(chains * draws):
        state = 48271 * state % 2147483647
        values.append(state / 2147483647)
    return np.reshape(values, (chains, draws))
