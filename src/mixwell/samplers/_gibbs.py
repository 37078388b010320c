"""Draws from a full conditional, which are never rejected."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.help import shared_help
from mixwell._base.types import Columns, FloatArray
from mixwell.samplers._arguments import (
    Coordinates,
    block_columns,
    finite_array,
    per_coordinate,
    square_matrix,
)
from mixwell.samplers._chains import Chains, as_rows, refuse
from mixwell.samplers._gaussian import Gaussian, cholesky

DrawBlock: TypeAlias = Callable[[FloatArray, Any], ArrayLike]


def drawn_points(
    chains: Chains, draw: DrawBlock, name: str, columns: Columns, vectorized: bool
) -> FloatArray:
    """Return the current points, with a block that the user's function `name` has drawn."""
    points, streams = chains.points.copy(), chains.streams
    found = draw(points, streams) if vectorized else [*map(draw, points, streams.generators)]
    values = as_rows(found, name, (chains.count, len(columns)))
    is_bad = ~np.isfinite(values).all(axis=1)
    refuse(is_bad, chains.points, f"{name} gave NaN or infinity", "it must give finite values")
    return chains.with_block(columns, values)


@dataclass(frozen=True, eq=False)
class Gibbs:
    """An update that draws one block from its full conditional.

    Parameters
    ----------
    draw : callable
        `draw(point, rng)` returns the block's new values, given the whole current point and the
        chain's `numpy.random.Generator`.
    block : int or sequence of int, optional
        The coordinates that it draws; all by default.
    vectorized : bool
        `draw` takes all chains' points and their `Streams`, and returns one row per chain.

    Examples
    --------
    >>> update = Gibbs(lambda x, rng: rng.normal(size=1))
    >>> fit = mixwell.samplers.sample(update, [[-2], [2]], draws=200, warmup=100, seed=1)
    >>> fit.shape
    (2, 200, 1)
    """

    draw: DrawBlock
    _: KW_ONLY
    block: Coordinates = None
    vectorized: bool = False

    def moves(self, chains: Chains) -> Iterator[None]:
        columns = block_columns(self.block, chains.dim)
        while True:
            chains.move_to(drawn_points(chains, self.draw, "draw", columns, self.vectorized))
            yield None


@dataclass(frozen=True, eq=False)
@shared_help()
class GaussianGibbs:
    """A Gibbs update of one block of a normal target.

    One update per coordinate makes a single-site sampler. One block of all coordinates gives
    independent draws.

    Parameters
    ----------
    precision : array_like, shape (dim, dim)
        The inverse of the target's covariance.
    mean : array_like, shape (dim,)
        The target's mean.
    block : int or sequence of int, optional
        The coordinates to draw; all by default.

    References
    ----------
    $rue_2001

    Examples
    --------
    >>> update = GaussianGibbs([[2, -1], [-1, 1]])
    >>> fit = mixwell.samplers.sample(update, [[0, 0], [5, 5]], draws=200, warmup=100, seed=1)
    >>> fit.shape
    (2, 200, 2)
    """

    precision: ArrayLike
    _: KW_ONLY
    mean: ArrayLike = 0.0
    block: Coordinates = None

    def moves(self, chains: Chains) -> Iterator[None]:
        precision = square_matrix(self.precision, "precision", chains.dim)
        mean = finite_array(per_coordinate(self.mean, "mean", chains.dim), "mean", ("dim",))
        # Every conditional can be proper while the joint law is not.
        cholesky(precision, "precision", chains.points)
        columns = block_columns(self.block, chains.dim)
        conditional = Gaussian(precision[np.ix_(columns, columns)], "precision", chains.points)
        coupling = precision[:, columns]
        coupling[columns] = 0
        while True:
            deviation = conditional.draw((mean - chains.points) @ coupling, chains.streams)
            chains.move_to(chains.with_block(columns, mean[columns] + deviation))
            yield None
