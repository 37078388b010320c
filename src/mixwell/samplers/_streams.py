"""Random numbers for all chains at once, each chain from a stream of its own."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.types import FloatArray

_BUFFERED_PER_CHAIN = 512


class Streams:
    """Independent generators, one per chain. Every result has the chain axis first.

    A vectorized update gets one in place of a chain's own generator.

    Parameters
    ----------
    parent : numpy.random.Generator
        From which they are spawned.
    chains : int
        How many to spawn.

    Attributes
    ----------
    generators : list of numpy.random.Generator

    Examples
    --------
    >>> len(Streams(np.random.default_rng(1), 4).generators)
    4
    """

    def __init__(self, parent: np.random.Generator, chains: int) -> None:
        self.generators = parent.spawn(chains)
        self._unused: dict[str, FloatArray] = {}

    def normal(self, count: int) -> FloatArray:
        """Draw standard normals, shaped (chain, count)."""
        return self._take("standard_normal", count)

    def uniform(self, count: int) -> FloatArray:
        """Draw uniforms on (0, 1], shaped (chain, count). Their logarithm is finite."""
        return 1 - self._take("random", count)

    def each(self, draw: Callable[[np.random.Generator], ArrayLike]) -> FloatArray:
        """Call `draw` with each chain's generator, and stack the results."""
        return np.array([draw(generator) for generator in self.generators], dtype=float)

    def _take(self, method: str, count: int) -> FloatArray:
        # Drawing ahead spares a Python call per chain and step.
        unused = self._unused.get(method)
        if unused is None or unused.shape[1] < count:
            size = max(count, _BUFFERED_PER_CHAIN)
            unused = self.each(lambda rng: getattr(rng, method)(size))
        self._unused[method] = unused[:, count:]
        return unused[:, :count]
