"""Stationary chains with a true ESS above 400. Each kind returns (chain, draw, variable)."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mixwell.samplers import random_walk

CHAINS, DRAWS = 4, 1000
SUPERCHAINS, SHORT_CHAINS, SHORT_DRAWS = 16, 256, 10
SHORT = "short chains"

Array = NDArray[np.floating]


def recur(noise: Array, phi: float, first_scale: float) -> Array:
    """Turn innovations into an AR(1) series in place. `first_scale` makes it stationary."""
    noise[:, 0] *= first_scale
    for draw in range(1, noise.shape[1]):
        noise[:, draw] += phi * noise[:, draw - 1]
    return noise


def autoregressive(rng: Generator, variables: int, phi: float = 0.5) -> Array:
    """Standard normal AR(1) chains, whose ESS per draw is (1 - phi) / (1 + phi)."""
    noise = rng.standard_normal((CHAINS, DRAWS, variables))
    if phi == 0:
        return noise
    noise *= np.sqrt(1 - phi**2)
    return recur(noise, phi, 1 / np.sqrt(1 - phi**2))


def heavy_tailed(rng: Generator, variables: int, phi: float = 0.3) -> Array:
    """Cauchy AR(1) chains, which leave each outlier over several draws."""
    noise = rng.random((CHAINS, DRAWS, variables))
    noise *= np.pi
    return recur(np.tan(noise, out=noise), phi, 1 / (1 - phi))


def discrete(rng: Generator, variables: int) -> Array:
    """Autocorrelated counts, mostly 0. About half of the variables are cut down to 0 or 1."""
    x = autoregressive(rng, variables)
    return np.clip(np.floor(x + 0.5, out=x), 0, rng.choice([1, np.inf], variables), out=x)


def standard_normal(points: Array) -> Array:
    return -(points[:, 0] ** 2) / 2


def walks(
    rng: Generator,
    init: Array,
    log_density: Callable[[Array], Array] = standard_normal,
    step: float = 2.38,
    warmup: int = 0,
) -> Array:
    """Run a one-dimensional walk with a fixed step from each entry of `init` (chain, variable)."""
    fit = random_walk(
        log_density,
        init.reshape(-1, 1),
        step=step,
        tune=False,
        vectorized=True,
        draws=DRAWS,
        warmup=warmup,
        seed=rng,
    )
    return fit["x[0]"].reshape(*init.shape, DRAWS).swapaxes(1, 2)


def metropolis(rng: Generator, variables: int) -> Array:
    """Optimally scaled walks, started on their normal target. They repeat 56% of their draws."""
    # In pieces, which keeps the sampler's arrays in cache.
    pieces = np.array_split(rng.standard_normal((CHAINS, variables)), 1 + variables // 500, axis=1)
    return np.concatenate([walks(rng, piece) for piece in pieces], axis=2)


def short_chains(rng: Generator, variables: int, warmup: int = 100, phi: float = 0.6) -> Array:
    """Many short AR(1) chains. Those of one superchain share a start, drawn 3 sds wide."""
    starts = 3 * rng.standard_normal((SUPERCHAINS, variables))
    memory = phi ** (warmup + 1)
    noise = rng.standard_normal((SHORT_CHAINS, SHORT_DRAWS, variables))
    noise[:, 1:] *= np.sqrt(1 - phi**2)
    noise[:, 0] *= np.sqrt(1 - memory**2)
    noise[:, 0] += memory * starts.repeat(SHORT_CHAINS // SUPERCHAINS, axis=0)
    return recur(noise, phi, 1)


KINDS: dict[str, Callable[[Generator, int], Array]] = {
    "independent": partial(autoregressive, phi=0),
    "autocorrelated": autoregressive,
    "slow": partial(autoregressive, phi=0.7),
    "antithetic": partial(autoregressive, phi=-0.5),
    "heavy-tailed": heavy_tailed,
    "discrete": discrete,
    "Metropolis": metropolis,
    SHORT: short_chains,
}
