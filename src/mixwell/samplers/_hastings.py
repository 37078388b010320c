"""Metropolis-Hastings updates whose proposals are not symmetric."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import count
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.arguments import number_above
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.types import Columns, FloatArray
from mixwell.samplers._arguments import UPDATE_HELP, Coordinates, block_columns
from mixwell.samplers._chains import Accepted, Chains, LogDensity, Target, as_rows, refuse
from mixwell.samplers._gaussian import Gaussian, times
from mixwell.samplers._gibbs import DrawBlock, drawn_points
from mixwell.samplers._streams import Streams
from mixwell.samplers._tuning import StepTuner

VectorAndMatrix: TypeAlias = Callable[[FloatArray], tuple[ArrayLike, ArrayLike]]
_NormalAt: TypeAlias = Callable[[FloatArray], tuple[Gaussian, FloatArray]]

# Below the 0.44 of a plain walk, since an approximate field proposal costs acceptances too.
_JOINT_ACCEPTANCE = 0.35
_LOG_FACTOR_RANGE = (0.01, 20.0)


@dataclass(frozen=True, eq=False)
@shared_help(**UPDATE_HELP)
class MetropolisHastings:
    """An update of one block with a proposal of your own.

    Parameters
    ----------
    $log_density
    propose : callable
        `propose(point, rng)` returns proposed values for the block.
    log_proposal : callable or None
        `log_proposal(to, start)` is the log density of proposing the whole point `to` from
        `start`. Pass `None` only if the proposal is symmetric.
    $block
    vectorized : bool
        All three functions take one row per chain, and `propose` takes `Streams`.

    References
    ----------
    $hastings_1970

    Examples
    --------
    >>> def log_density(x):
    ...     return -x @ x / 2
    >>> def propose(x, rng):
    ...     return x + rng.laplace()
    >>> update = MetropolisHastings(log_density, propose=propose, log_proposal=None)
    >>> fit = mixwell.samplers.sample(update, [[-2], [2]], draws=200, warmup=100, seed=1)
    >>> fit.shape
    (2, 200, 1)
    """

    log_density: LogDensity
    _: KW_ONLY
    propose: DrawBlock
    log_proposal: Callable[[FloatArray, FloatArray], ArrayLike] | None
    block: Coordinates = None
    vectorized: bool = False

    def moves(self, chains: Chains) -> Iterator[Accepted]:
        target = Target(self.log_density, self.vectorized)
        columns = block_columns(self.block, chains.dim)
        chains.log_density(target)
        while True:
            proposed = drawn_points(chains, self.propose, "propose", columns, self.vectorized)
            yield chains.metropolis(target, proposed, partial(self._correction, chains.points))[0]

    def _correction(self, current: FloatArray, proposed: FloatArray) -> FloatArray:
        has_moved = (current != proposed).any(axis=1)
        forward = np.where(has_moved, self._log_proposal(proposed, current), 0)
        backward = np.where(has_moved, self._log_proposal(current, proposed), 0)
        is_bad = ~(np.isfinite(forward) & (backward < np.inf))
        refuse(is_bad, proposed, "log_proposal is not finite", "it must match propose")
        return backward - forward

    def _log_proposal(self, to: FloatArray, start: FloatArray) -> FloatArray:
        if (function := self.log_proposal) is None:
            return np.zeros(len(to))
        to, start = to.copy(), start.copy()
        found = function(to, start) if self.vectorized else [*map(function, to, start)]
        return as_rows(found, "log_proposal", (len(to),))


@dataclass(frozen=True, eq=False)
@shared_help(**UPDATE_HELP)
class NormalApproximation:
    """An update that proposes from the normal law fitted by one Newton step.

    It needs no tuning, and accepts nearly always where the block's conditional is nearly normal.
    Start near the mode: from far away the move back is so unlikely that the chain can stick.

    Parameters
    ----------
    $log_density
    derivatives : callable
        `derivatives(point)` returns the gradient of the log density in the block, and the
        negative of its Hessian or the expected information. That must be positive definite.
    $block
    vectorized : bool
        Both functions take and return one row per chain.

    Examples
    --------
    >>> def log_density(x):
    ...     return -x @ x / 2
    >>> update = NormalApproximation(log_density, derivatives=lambda x: (-x, np.eye(1)))
    >>> fit = mixwell.samplers.sample(update, [[-2], [2]], draws=200, warmup=100, seed=1)
    >>> float(fit.stats["accepted"].mean())
    1.0
    """

    log_density: LogDensity
    _: KW_ONLY
    derivatives: VectorAndMatrix
    block: Coordinates = None
    vectorized: bool = False

    def moves(self, chains: Chains) -> Iterator[Accepted]:
        target = Target(self.log_density, self.vectorized)
        columns = block_columns(self.block, chains.dim)

        def normal_at(points: FloatArray) -> tuple[Gaussian, FloatArray]:
            gradient, curvature = _evaluate(
                self.derivatives, "derivatives", points, len(columns), self.vectorized
            )
            normal = Gaussian(curvature, "the negative Hessian", points)
            return normal, gradient + times(curvature, points[:, columns])

        chains.log_density(target)
        while True:
            yield _try_normal(chains, target, chains.points, columns, normal_at)[0]


@dataclass(frozen=True, eq=False)
@shared_help()
class JointUpdate:
    """An update of a latent field together with its positive hyperparameter.

    It multiplies the hyperparameter by a random factor, proposes the field given the new value,
    and accepts or rejects both. This breaks the dependence that slows alternating updates.

    Parameters
    ----------
    log_density : callable
        The joint log density, with every term that depends on the hyperparameter.
    hyperparameter : int
        Its position in the point.
    conditional : callable
        `conditional(point)` returns `(b, Q)`, and the field is proposed from N(Q⁻¹b, Q⁻¹): its
        full conditional, or an approximation that may depend on the field's current value.
    field : sequence of int, optional
        The field's coordinates; by default all the others.
    factor : float
        The largest factor by which the hyperparameter grows or shrinks in one step.
    tune : bool
        Tune `factor` in warm-up.
    vectorized : bool
        Both functions take and return one row per chain.

    References
    ----------
    $knorr_held_2002

    Examples
    --------
    >>> def joint(x):  # 1 ~ N(theta, 1), theta ~ N(0, 1 / kappa), kappa ~ Exponential(1)
    ...     kappa, theta = x
    ...     return (np.log(kappa) - kappa * theta**2 - (1 - theta) ** 2) / 2 - kappa
    >>> update = JointUpdate(joint, hyperparameter=0, conditional=lambda x: ([1], [[1 + x[0]]]))
    >>> fit = mixwell.samplers.sample(update, np.ones((2, 2)), draws=200, warmup=100, seed=1)
    >>> fit.shape
    (2, 200, 2)
    """

    log_density: LogDensity
    _: KW_ONLY
    hyperparameter: int
    conditional: VectorAndMatrix
    field: Coordinates = None
    factor: float = 2.0
    tune: bool = True
    vectorized: bool = False

    def moves(self, chains: Chains) -> Iterator[Accepted]:
        target = Target(self.log_density, self.vectorized)
        hyper, field = self._columns(chains.dim)

        def normal_at(points: FloatArray) -> tuple[Gaussian, FloatArray]:
            linear, precision = _evaluate(
                self.conditional, "conditional", points, len(field), self.vectorized
            )
            return Gaussian(precision, "the conditional precision", points), linear

        is_bad = chains.points[:, hyper[0]] <= 0
        refuse(is_bad, chains.points, "the hyperparameter is not positive", "start it above 0")
        chains.log_density(target)
        log_factor = math.log(number_above(self.factor, "factor", 1))
        tuner = StepTuner(log_factor, chains.count, _JOINT_ACCEPTANCE)
        for sweep in count():
            scaled = chains.points[:, hyper] * _symmetric_factor(tuner.step, chains.streams)
            start = chains.with_block(hyper, scaled)
            accepted, probability = _try_normal(chains, target, start, field, normal_at)
            if self.tune and sweep < chains.warmup:
                tuner.learn(probability)
                tuner.step = np.clip(tuner.step, *_LOG_FACTOR_RANGE)
            yield accepted

    def _columns(self, dim: int) -> tuple[Columns, Columns]:
        hyper = block_columns(self.hyperparameter, dim, "hyperparameter")
        others = np.setdiff1d(np.arange(dim), hyper)
        field = others if self.field is None else block_columns(self.field, dim, "field")
        if len(hyper) != 1 or len(field) == 0 or hyper[0] in field:
            raise InputError(
                f"hyperparameter is {self.hyperparameter!r} and field is {field.tolist()}; "
                "give one position, and a field of others"
            )
        return hyper, field


def _symmetric_factor(log_limit: FloatArray, streams: Streams) -> FloatArray:
    """Draw f with density ∝ 1 + 1/f on [1/F, F], for which f·κ is a symmetric proposal."""
    choice, position = streams.uniform(2).T
    width = 2 * np.sinh(log_limit)
    is_flat = choice < width / (width + 2 * log_limit)
    flat, reciprocal = np.exp(-log_limit) + width * position, np.exp(log_limit * (2 * position - 1))
    return np.asarray(np.where(is_flat, flat, reciprocal))[:, None]


def _try_normal(
    chains: Chains, target: Target, start: FloatArray, columns: Columns, normal_at: _NormalAt
) -> tuple[Accepted, FloatArray]:
    """Propose `start` with its block redrawn from the normal law fitted there."""
    forward, linear = normal_at(start)
    proposed = start.copy()
    proposed[:, columns] = forward.draw(linear, chains.streams)

    def log_correction(points: FloatArray) -> FloatArray:
        backward, back_linear = normal_at(chains.with_block(columns, points[:, columns]))
        there = forward.log_density(linear, points[:, columns])
        return backward.log_density(back_linear, chains.points[:, columns]) - there

    return chains.metropolis(target, proposed, log_correction)


def _evaluate(
    function: VectorAndMatrix, name: str, points: FloatArray, size: int, vectorized: bool
) -> tuple[FloatArray, FloatArray]:
    copy = points.copy()
    pairs = [function(copy)] if vectorized else [*map(function, copy)]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError(f"{name} must return a pair: a vector and a matrix")
    vectors, matrices = pairs[0] if vectorized else zip(*pairs, strict=True)
    vector = as_rows(vectors, name, (len(points), size))
    is_bad = ~np.isfinite(vector).all(axis=1)
    refuse(is_bad, points, f"{name} gave NaN or infinity", "it must give finite values")
    return vector, as_rows(matrices, name, (len(points), size, size))
