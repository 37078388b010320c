"""Faults with known truth. Each turns healthy unit-normal (chain, draw) draws into faulty ones."""

import numpy as np
from scipy import stats


def _last_chain(change):
    return lambda z: np.vstack([z[:-1], change(z[-1:])])


def _marginals(others, last):
    def transform(z):
        uniforms = stats.norm.cdf(z)
        return np.vstack([others.ppf(uniforms[:-1]), last.ppf(uniforms[-1:])])

    return transform


PLAIN_FAULTS = {
    "shifted chain": _last_chain(lambda z: z + 0.5),
    "scaled chain": _last_chain(lambda z: z * 1.5),
    "trend": lambda z: z + np.linspace(0, 1, z.shape[1]),
    "stuck chain": _last_chain(np.zeros_like),
}

# From Moins et al. (2025): equal means and mean absolute deviations, so rank R-hat misses them.
SHAPE_FAULTS = {
    "uniform and Laplace": _marginals(stats.uniform(-0.5, 1), stats.laplace(0, 0.25)),
    "normal and uniform": _marginals(stats.norm(0, np.sqrt(np.pi / 8)), stats.uniform(-1, 2)),
    "exponential and uniform": _marginals(
        stats.expon(), stats.uniform(1 - 2 * np.log(2), 4 * np.log(2))
    ),
}
