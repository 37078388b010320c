"""Send probes through a log density, to learn the shape that NUTS will meet.

They start where Stan does and make two kinds of Hamiltonian move in turn. One has a dense metric,
so it crosses a ridge in a few steps. The other has Stan's diagonal metric and nearly its step size,
so it goes wrong where Stan will.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mixwell._base.cached import cached_property
from mixwell._base.types import FloatArray
from mixwell.predict._budget import note_finished

PROBES = 16
_STARTS = 100  # Stan's attempts, each uniform on (-2, 2)
_WINDOWS = (10, 10, 10, 15, 15, 20, 30, 40, 40)  # dense moves between updates of the metrics
_SPARE_WINDOWS = (40,) * 8  # used while some probes are still climbing
_TUNING_ROUNDS, _ROUNDS = 40, 200
_MOST_STEPS = 20
LEAST_MOVES = sum(_WINDOWS) + 2 * (_TUNING_ROUNDS + _ROUNDS)
_ACCEPTANCE = 0.9  # about what Stan reaches when it aims at 0.8
_LEAST_VARIANCE = 1e-5  # what Stan's regularisation adds
STUMBLE = 8.0  # an error of the energy that a stable path does not make

LogDensity = Callable[[FloatArray], tuple[FloatArray, FloatArray]]


@dataclass(frozen=True)
class Survey:
    """What the probes found. The first two axes of an array are (probe, round)."""

    points: FloatArray
    log_density: FloatArray
    errors: FloatArray  # the largest error of the energy along each of Stan's moves
    stumbles: FloatArray  # (stumble, 2, coordinate): before and after a path first went wrong
    step_sizes: FloatArray  # (probe)
    scales: FloatArray  # (coordinate): Stan's metric

    @cached_property
    def longest_axis(self) -> tuple[float, FloatArray]:
        """The largest standard deviation within a probe, in Stan's metric, and its direction."""
        x = (self.points - self.points.mean(axis=1, keepdims=True)) / self.scales
        x = x.reshape(-1, len(self.scales))
        axis = x[np.argmax(np.sum(x * x, axis=1))] + 1e-9
        for _ in range(20):
            axis = x.T @ (x @ axis) + 1e-100
            axis /= np.linalg.norm(axis)
        return float(np.std(x @ axis)), axis

    @property
    def steps_to_cross(self) -> float:
        return self.longest_axis[0] / float(np.median(self.step_sizes))


class NoStartError(Exception):
    def __init__(self, points: FloatArray) -> None:
        self.points = points


@dataclass
class _Move:
    metric: FloatArray  # scales, or a matrix whose rows are the directions of unit momenta
    length: float  # of a path, in units of the metric
    step_sizes: FloatArray


class _Probes:
    def __init__(self, density: LogDensity, size: int) -> None:
        self.density, self.rng = density, np.random.default_rng(0)
        self.x = self.rng.uniform(-2, 2, (PROBES, size))
        self.stumbles: list[FloatArray] = []
        self.moves = 0
        for _ in range(_STARTS):
            self.value, self.gradient = density(self.x)
            bad = ~np.isfinite(self.value + self.gradient.sum(axis=1))
            self.x[bad] = self.rng.uniform(-2, 2, (bad.sum(), size))
            if not bad.any():
                return
        raise NoStartError(self.x[bad])

    def move(self, move: _Move, tuning: float) -> FloatArray:
        """Follow one path from each probe, and return the largest error of its energy."""
        self.moves += 1
        note_finished(self.moves / (LEAST_MOVES + sum(_SPARE_WINDOWS)))
        metric, step = move.metric, move.step_sizes[:, None]
        apply = np.multiply if metric.ndim == 1 else np.matmul
        longest = np.clip(move.length / np.sort(move.step_sizes)[PROBES // 2], 2, _MOST_STEPS)
        steps = round(longest * self.rng.uniform(0.4, 1))
        momentum = self.rng.standard_normal(self.x.shape)
        path, errors = [self.x], np.empty((steps, PROBES))
        energy = 0.5 * np.einsum("ij,ij->i", momentum, momentum) - self.value
        half = step / 2
        kick = half * apply(self.gradient, metric.T)
        for i in range(steps):
            momentum += kick
            path.append(path[-1] + step * apply(momentum, metric))
            value, gradient = self.density(path[-1])
            kick = half * apply(gradient, metric.T)
            momentum += kick
            errors[i] = 0.5 * np.einsum("ij,ij->i", momentum, momentum) - value - energy
        errors[~np.isfinite(errors)] = np.inf
        worst: FloatArray = errors.max(axis=0)
        taken = (errors[-1] < self.rng.standard_exponential(PROBES)) & np.isfinite(worst)
        self.value = np.where(taken, value, self.value)
        self.x = np.where(taken[:, None], path[-1], self.x)
        self.gradient = np.where(taken[:, None], gradient, self.gradient)
        if tuning:
            acceptance = np.exp(-errors.clip(0)).mean(axis=0)
            move.step_sizes = move.step_sizes * np.exp(tuning * (acceptance - _ACCEPTANCE))
        else:
            for probe in np.flatnonzero(worst > STUMBLE):
                first = np.argmax(errors[:, probe] > STUMBLE)
                self.stumbles.append(np.array([path[first][probe], path[first + 1][probe]]))
        return worst

    def trial_steps(self, metric: FloatArray) -> FloatArray:
        """For each probe, the largest of a few step sizes at which one step is accurate."""
        apply = np.multiply if metric.ndim == 1 else np.matmul
        momentum = self.rng.standard_normal(self.x.shape)
        force = apply(self.gradient, metric.T)
        steps: FloatArray = np.ones(PROBES)
        for _ in range(30):
            halfway = momentum + steps[:, None] / 2 * force
            value, gradient = self.density(self.x + steps[:, None] * apply(halfway, metric))
            end = halfway + steps[:, None] / 2 * apply(gradient, metric.T)
            error = 0.5 * np.sum(end**2 - momentum**2, axis=1) - value + self.value
            if (error < 0.5).all():
                break
            steps[~(error < 0.5)] /= 3
        return steps / 2


def _power(matrix: FloatArray, exponent: float) -> FloatArray:
    values, vectors = np.linalg.eigh(matrix)
    result: FloatArray = vectors * values.clip(1e-14 * values[-1] + 1e-100) ** exponent @ vectors.T
    return result


def _metric(points: FloatArray, gradients: FloatArray) -> FloatArray:
    """The metric that maps the spread of the gradients onto that of the points.

    For a normal density it is exact, however little of it the points cover.
    """
    x, g = (each - each.mean(axis=1, keepdims=True) for each in (points, gradients))
    scales: FloatArray = np.median((x.std(axis=1) + 1e-9) / (g.std(axis=1) + 1e-9), axis=0) ** 0.5
    size = len(scales)
    if x[..., 0].size < 3 * size:
        return scales

    def spread(values: FloatArray) -> FloatArray:
        # No probe may outweigh a typical one, or a straggler would decide.
        squares = np.mean(values**2, axis=(1, 2), keepdims=True) + 1e-30
        rows = (values * np.minimum(1, np.median(squares) / squares) ** 0.5).reshape(-1, size)
        matrix: FloatArray = rows.T @ rows
        return matrix + 1e-12 * float(np.sum(rows**2)) / size * np.eye(size)

    of_x, of_g = spread(x / scales), spread(g * scales)
    root, inverse_root = _power(of_g, 0.5), _power(of_g, -0.5)
    covariance = inverse_root @ _power(root @ of_x @ root, 0.5) @ inverse_root
    metric: FloatArray = _power(covariance, 0.5) * scales
    return metric if np.isfinite(metric).all() else scales


def _by_probe(rounds: list[tuple[FloatArray, FloatArray, FloatArray]]) -> list[FloatArray]:
    # On an improper density the probes run off, and their squares must stay finite.
    return [np.stack(arrays, axis=1).clip(-1e50, 1e50) for arrays in zip(*rounds, strict=True)]


def survey(density: LogDensity, size: int) -> Survey:
    with np.errstate(all="ignore"):
        probes = _Probes(density, size)
        metric = np.median(abs(probes.gradient), axis=0).clip(1) ** -0.5
        for count, window in enumerate(_WINDOWS + _SPARE_WINDOWS, 1):
            dense, seen = _Move(metric, 2.5, probes.trial_steps(metric)), []
            for turn in range(window):
                probes.move(dense, tuning=3 / (1 + turn) ** 0.5)
                seen.append((probes.x, probes.gradient, probes.value))
            points, gradients, values = _by_probe(seen)
            metric = _metric(points, gradients)
            if count >= len(_WINDOWS) and np.ptp(values.mean(axis=1)) < 2 * size**0.5:
                break
        scales = np.sqrt(points.var(axis=1).mean(axis=0) + _LEAST_VARIANCE)
        stans = _Move(scales, 4, probes.trial_steps(scales))
        found = []
        for turn in range(-_TUNING_ROUNDS, _ROUNDS):
            tuning = 3 / (1 + _TUNING_ROUNDS + turn) ** 0.6 if turn < 0 else 0
            probes.move(dense, tuning / 4)
            errors = probes.move(stans, tuning)
            found.append((probes.x, probes.value, errors))
    points, values, errors = _by_probe(found[_TUNING_ROUNDS:])
    stumbles = np.reshape(probes.stumbles, (-1, 2, size))
    return Survey(points, values, errors, stumbles, stans.step_sizes, scales)
