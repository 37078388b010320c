"""Random-walk Metropolis."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import count
from typing import ClassVar, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.arguments import one_of, positive
from mixwell._base.help import shared_help
from mixwell._base.types import Columns, FloatArray
from mixwell._draws.draws import Draws
from mixwell.samplers._arguments import (
    UPDATE_HELP,
    Coordinates,
    block_columns,
    finite_array,
    square_matrix,
)
from mixwell.samplers._bounds import Bounds
from mixwell.samplers._chains import Accepted, Chains, LogDensity, Target, refuse
from mixwell.samplers._driver import RUN_HELP, RunOptions, sample
from mixwell.samplers._gaussian import cholesky, times
from mixwell.samplers._streams import Streams
from mixwell.samplers._tuning import OPTIMAL_STEP, WalkTuner

_UNIFORM_HALF_WIDTH_PER_SD = math.sqrt(3)
_WARMUP_PER_COORDINATE = 500


_WALK = """
proposal : {"normal", "uniform"}
    The law of a step.
step : float, optional
    The sd of a normal proposal, or the half-width of a uniform one. By default the sd is
    2.38 over the root of the number of coordinates that move.
covariance : array_like
    The shape of the proposal, which `step` scales: a matrix, its diagonal, or one number.
lower, upper : array_like
    Bounds, one for all coordinates or one each. A bounded coordinate walks on a log or logit
    scale, to which `step` and `covariance` refer. The Jacobian is added for you.
tune : bool
    Learn the step and the covariance in warm-up, starting from those given.
vectorized : bool
    `log_density` takes all chains at once, shaped (chain, dim), and returns (chain,)."""


@dataclass(frozen=True, eq=False)
@shared_help(walk=_WALK, **UPDATE_HELP)
class RandomWalk:
    """A random-walk Metropolis update of one block of coordinates.

    The proposal and the bounds describe that block alone.

    Parameters
    ----------
    $log_density
    $block
    $walk

    References
    ----------
    $metropolis_1953

    Examples
    --------
    >>> def log_density(x):
    ...     return -x @ x / 2
    >>> update = RandomWalk(log_density)
    >>> fit = mixwell.samplers.sample(update, [[-2], [2]], draws=200, warmup=100, seed=1)
    >>> fit.stats["accepted"].shape
    (2, 200)
    """

    is_random_walk: ClassVar[bool] = True

    log_density: LogDensity
    _: KW_ONLY
    block: Coordinates = None
    proposal: Literal["normal", "uniform"] = "normal"
    step: float | None = None
    covariance: ArrayLike = 1.0
    lower: ArrayLike = -math.inf
    upper: ArrayLike = math.inf
    tune: bool = True
    vectorized: bool = False

    def moves(self, chains: Chains) -> Iterator[Accepted]:
        target = Target(self.log_density, self.vectorized)
        columns = block_columns(self.block, chains.dim)
        bounds = Bounds(self.lower, self.upper, len(columns))
        tuner = self._tuner(chains, len(columns))
        for sweep in count():
            noise = tuner.step[:, None] * self._noise(chains.streams, len(columns))
            jump = times(tuner.factor, noise)
            accepted, probability = _try_jump(chains, target, columns, bounds, jump)
            if self.tune and sweep < chains.warmup:
                tuner.learn_from(bounds.free(chains.points[:, columns]), probability)
            yield accepted

    def _tuner(self, chains: Chains, size: int) -> WalkTuner:
        one_of(self.proposal, "proposal", ("normal", "uniform"))
        sd = OPTIMAL_STEP / math.sqrt(size)
        if self.step is not None:
            sd = positive(self.step, "step")
            sd /= _UNIFORM_HALF_WIDTH_PER_SD if self.proposal == "uniform" else 1
        covariance = square_matrix(self.covariance, "covariance", size)
        factor = cholesky(covariance, "covariance", chains.points)
        return WalkTuner(sd, factor, chains.count, chains.warmup)

    def _noise(self, streams: Streams, size: int) -> FloatArray:
        if self.proposal == "uniform":
            return (2 * streams.uniform(size) - 1) * _UNIFORM_HALF_WIDTH_PER_SD
        return streams.normal(size)


def _try_jump(
    chains: Chains, target: Target, columns: Columns, bounds: Bounds, jump: FloatArray
) -> tuple[Accepted, FloatArray]:
    current = chains.points[:, columns]
    if not bounds.exist:
        return chains.metropolis(target, chains.with_block(columns, current + jump))
    fix = "start strictly between lower and upper"
    refuse(~bounds.contain(current), chains.points, "the point is out of bounds", fix)
    values = bounds.bound(bounds.free(current) + jump)
    # A value that rounds onto its bound is rejected, and the density is never asked about it.
    is_inside = bounds.contain(values)
    values = np.where(is_inside[:, None], values, current)
    change = bounds.log_jacobian(values) - bounds.log_jacobian(current)
    correction = np.where(is_inside, change, -np.inf)
    return chains.metropolis(target, chains.with_block(columns, values), lambda _: correction)


@shared_help(walk=_WALK, run=RUN_HELP, **UPDATE_HELP)
def random_walk(
    log_density: LogDensity,
    init: ArrayLike,
    *,
    proposal: Literal["normal", "uniform"] = "normal",
    step: float | None = None,
    covariance: ArrayLike = 1.0,
    lower: ArrayLike = -math.inf,
    upper: ArrayLike = math.inf,
    tune: bool = True,
    vectorized: bool = False,
    **run: Unpack[RunOptions],
) -> Draws:
    """Sample any density by random-walk Metropolis, tuned in warm-up.

    The default warm-up is 500 sweeps per coordinate, and at least 1,000.

    Parameters
    ----------
    $log_density
    init : array_like, shape (chain, dim)
        Starting points of positive density.
    $walk
    $run

    Returns
    -------
    Draws
        With each proposal's fate in `stats["accepted"]`.

    References
    ----------
    $metropolis_1953

    Examples
    --------
    >>> fit = random_walk(lambda x: -x @ x / 2, [[-2], [-1], [1], [2]], draws=2000, seed=1)
    >>> print(f"{fit['x[0]'].std():.1f}, {fit.stats['accepted'].mean():.1f}")
    1.0, 0.4
    """
    walk = RandomWalk(
        log_density,
        proposal=proposal,
        step=step,
        covariance=covariance,
        lower=lower,
        upper=upper,
        tune=tune,
        vectorized=vectorized,
    )
    points = finite_array(init, "init", ("chain", "dim"))
    run.setdefault("warmup", _WARMUP_PER_COORDINATE * max(points.shape[1], 2))
    return sample(walk, points, **run)
