"""Tuning a proposal in warm-up. Each chain learns from its own draws, and so stays independent."""

import numpy as np
from scipy.special import stdtr

from mixwell._base.types import FloatArray
from mixwell.samplers._gaussian import factors_or_nan

OPTIMAL_STEP = 2.38
"""The best step on a normal target, in standard deviations times the root of the dimension."""

_GAIN_DECAY = 0.6
# A flat target accepts every step, which would otherwise grow until it overflowed.
_MAX_LOG_STEP = 100.0
_STEP_ONLY_SHARE = 0.1
_REFIT_GROWTH = 1.1
_REMEMBERED_SHARE = 0.75
_PRIOR_MOVES_PER_DIMENSION = 6


def optimal_acceptance(dim: int) -> float:
    """The acceptance rate of the optimal step: 0.445 in one dimension, falling to 0.234."""
    return float(2 * stdtr(dim, -OPTIMAL_STEP / 2))


class StepTuner:
    """Steers each chain's `step` toward an acceptance rate, with a gain that dies away."""

    def __init__(self, step: float, chains: int, rate: float) -> None:
        self.step, self._rate, self._updates = np.full(chains, step), rate, 0

    def learn(self, probability: FloatArray) -> None:
        self._updates += 1
        change = (probability - self._rate) / self._updates**_GAIN_DECAY
        self.step = np.exp(np.minimum(np.log(self.step) + change, _MAX_LOG_STEP))


class WalkTuner(StepTuner):
    """Also learns `factor`, the Cholesky factor of each chain's proposal covariance."""

    def __init__(self, step: float, factor: FloatArray, chains: int, warmup: int) -> None:
        dim = len(factor)
        super().__init__(step, chains, optimal_acceptance(dim))
        self.factor = np.broadcast_to(factor, (chains, dim, dim))
        self._history: list[FloatArray] = []
        self._refits = _refit_times(warmup, dim)

    def learn_from(self, values: FloatArray, probability: FloatArray) -> None:
        self.learn(probability)
        self._history.append(values)
        if (count := len(self._history)) in self._refits:
            self._refit(np.stack(self._history[-int(count * _REMEMBERED_SHARE) :], axis=1))

    def _refit(self, recent: FloatArray) -> None:
        """Blend the recent covariance with the one that the current proposal would suit."""
        dim = recent.shape[2]
        centred = recent - recent.mean(axis=1, keepdims=True)
        covariance = centred.swapaxes(1, 2) @ centred / (recent.shape[1] - 1)
        # A few moves span few directions, and alone would flatten the proposal onto those.
        moves = (recent[:, 1:] != recent[:, :-1]).any(axis=2).sum(axis=1)[:, None, None]
        weight = moves / (moves + _PRIOR_MOVES_PER_DIMENSION * dim)
        proposal = self.step[:, None, None] * self.factor * np.sqrt(dim) / OPTIMAL_STEP
        blend = weight * covariance + (1 - weight) * proposal @ proposal.swapaxes(1, 2)
        factor = factors_or_nan(blend)
        is_usable = np.isfinite(factor).all(axis=(1, 2), keepdims=True)
        self.factor = np.where(is_usable, factor, proposal)
        self.step = np.full(len(recent), OPTIMAL_STEP / np.sqrt(dim))
        self._updates = 0


def _refit_times(warmup: int, dim: int) -> set[int]:
    """Count back from the last refit, each earlier one a fixed share sooner."""
    # Frequent refits let a narrow proposal spread along a ridge far sooner than doubling does.
    times, time = set(), warmup * (1 - _STEP_ONLY_SHARE)
    while time >= max(50, 10 * dim):
        times.add(int(time))
        time = min(time / _REFIT_GROWTH, time - 25)
    return times
