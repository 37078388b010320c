"""Chains with a known fault. Each returns (chain, draw, fit), or (chain, draw, fit, variable).

The synthetic faults are put into the "autocorrelated" kind. The others are samplers' own output.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit, log_ndtr, ndtr, ndtri

from bench.detection.synthetic.healthy import (
    CHAINS,
    DRAWS,
    SHORT,
    Array,
    autoregressive,
    short_chains,
    walks,
)
from mixwell import Draws
from mixwell.samplers import Gibbs, RandomWalk, Streams, sample

FUNNEL_EFFECTS = 9
MIXTURE_DATA = np.concatenate([ndtri((np.arange(10) + 0.5) / 10) + mean for mean in (-2, 2)])


def one_chain(change: Callable[[Array], Array], rng: Generator, fits: int) -> Array:
    x = autoregressive(rng, fits)
    x[-1] = change(x[-1])
    return x


def shape(rng: Generator, fits: int) -> Array:
    """One uniform chain among exponential ones, equal in mean and in spread about the median."""
    z = autoregressive(rng, fits)
    x = -log_ndtr(-z)
    x[-1] = 1 + 2 * np.log(2) * (2 * ndtr(z[-1]) - 1)
    return x


def trend(rise: float, rng: Generator, fits: int) -> Array:
    return autoregressive(rng, fits) + np.linspace(0, rise, DRAWS)[:, None]


def transient(distance: float, rng: Generator, fits: int) -> Array:
    """Walks that start this many sds out, all on one side, and keep their warm-up."""
    return walks(rng, np.full((CHAINS, fits), distance))


def stuck(length: int, rng: Generator, fits: int) -> Array:
    x = autoregressive(rng, fits)
    x[-1, -length:] = x[-1, -length]
    return x


def two_modes(points: Array) -> Array:
    return np.logaddexp(-((points[:, 0] - 10) ** 2) / 2, -((points[:, 0] + 10) ** 2) / 2)


def modes(starts: list[float], rng: Generator, fits: int) -> Array:
    return walks(rng, np.add.outer(starts, rng.standard_normal(fits)), two_modes, warmup=100)


def small_step(rng: Generator, fits: int) -> Array:
    return walks(rng, rng.standard_normal((CHAINS, fits)), step=0.5)


def no_jacobian(rng: Generator, fits: int) -> Array:
    """A walk on the log of a Gamma(3) variable that omits the Jacobian, and samples Gamma(2)."""
    init = np.log(rng.gamma(2, size=(CHAINS, fits)))
    return np.exp(walks(rng, init, lambda eta: 2 * eta[:, 0] - np.exp(eta[:, 0]), step=1.9))


def correlation(rng: Generator, fits: int) -> Array:
    """Two standard normal variables, with correlation 0.9 in one chain and none in the others."""
    first, second = autoregressive(rng, fits), autoregressive(rng, fits)
    second[-1] = 0.9 * first[-1] + np.sqrt(1 - 0.9**2) * second[-1]
    return np.stack([first, second], axis=-1)


def by_fit(draws: Draws) -> Array:
    return draws.to_numpy().reshape(CHAINS, -1, DRAWS, draws.n_variables).swapaxes(1, 2)


def funnel(rng: Generator, fits: int) -> Array:
    """Neal's funnel in its centred form, by Metropolis within Gibbs."""

    def log_density(points: Array) -> Array:
        log_variance, squares = points[:, 0], (points[:, 1:] ** 2).sum(axis=1)
        effects = FUNNEL_EFFECTS * log_variance + squares * np.exp(-log_variance)
        return -(log_variance**2 / 9 + effects) / 2

    def draw_effects(points: Array, streams: Streams) -> Array:
        return np.exp(points[:, :1] / 2) * streams.normal(FUNNEL_EFFECTS)

    sweep = [
        Gibbs(draw_effects, block=range(1, 1 + FUNNEL_EFFECTS), vectorized=True),
        RandomWalk(log_density, block=0, step=1.1, tune=False, vectorized=True),
    ]
    init = rng.uniform(-2, 2, (CHAINS * fits, 1 + FUNNEL_EFFECTS))
    return by_fit(sample(sweep, init, warmup=200, seed=rng))


def label_switching(rng: Generator, fits: int) -> Array:
    """Gibbs sampling of two mixture means. One chain starts with the labels swapped."""

    def draw_means(means: Array, streams: Streams) -> Array:
        distance = (MIXTURE_DATA - means[:, :, None]) ** 2 / 2
        is_first = streams.uniform(len(MIXTURE_DATA)) < expit(distance[:, 1] - distance[:, 0])
        members = np.stack([is_first, ~is_first], axis=1)
        precision = members.sum(axis=2) + 1 / 25
        return members @ MIXTURE_DATA / precision + streams.normal(2) / np.sqrt(precision)

    init = np.repeat([[-1, 1]] * (CHAINS - 1) + [[1, -1]], fits, axis=0)
    return by_fit(sample(Gibbs(draw_means, vectorized=True), init, warmup=100, seed=rng))


class Fault(NamedTuple):
    """`twin` is the healthy kind that it resembles. In a `plain` one, marginals differ plainly."""

    make: Callable[[Generator, int], Array]
    twin: str = "autocorrelated"
    plain: bool = False


FAULTS = {
    "shift 1 sd": Fault(partial(one_chain, lambda z: z + 1), plain=True),
    "shift 0.3 sd": Fault(partial(one_chain, lambda z: z + 0.3)),
    "scale x2": Fault(partial(one_chain, lambda z: 2 * z), plain=True),
    "scale x1.3": Fault(partial(one_chain, lambda z: 1.3 * z)),
    "shape": Fault(shape, plain=True),
    "missing tail": Fault(partial(one_chain, lambda z: ndtri(0.95 * ndtr(z)))),
    "trend 2 sd": Fault(partial(trend, 2), plain=True),
    "trend 0.5 sd": Fault(partial(trend, 0.5)),
    "transient 100 sd": Fault(partial(transient, 100.0), "Metropolis", plain=True),
    "transient 20 sd": Fault(partial(transient, 20.0), "Metropolis"),
    "stuck chain": Fault(partial(stuck, DRAWS), plain=True),
    "stuck for 200 draws": Fault(partial(stuck, 200)),
    "different modes": Fault(partial(modes, [-10, -10, -10, 10]), "Metropolis", plain=True),
    "funnel": Fault(funnel, "Metropolis", plain=True),
    "label switching": Fault(label_switching, plain=True),
    "correlation only": Fault(correlation),
    "step too small": Fault(small_step, "Metropolis"),
    "true ESS 300": Fault(partial(autoregressive, phi=0.86), "slow"),
    "one mode missed by all": Fault(partial(modes, [10] * CHAINS), "Metropolis"),
    "Jacobian left out": Fault(no_jacobian, "Metropolis"),
    "short chains, no warm-up": Fault(partial(short_chains, warmup=0), SHORT, plain=True),
    "short chains, warm-up of 2": Fault(partial(short_chains, warmup=2), SHORT),
}
