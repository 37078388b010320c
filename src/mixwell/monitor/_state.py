"""From the running moments that _core/monitor/monitor.cpp keeps to R-hat, ESS and MCSE."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS, MIN_DRAWS_FOR_RHAT
from mixwell._diagnostics.statistics import Statistic

_ROWS = _core.monitor_rows()
_MIN_BATCHES = 4
# A batch of this many autocorrelation times leaves a bias that one correction removes.
_TIMES_PER_BATCH = 4
# While batches are shorter than some slow part, however weak, the correction nears 1.5.
_LARGEST_CORRECTION = 1.25
# Longer batches overrule a size if they show more variance by this many standard errors.
_SIGNIFICANT = 3.0


@dataclass
class State:
    values: FloatArray
    """Shaped (chain, row, variable)."""
    seen: NDArray[np.int64]
    """The draws of each chain."""

    @classmethod
    def empty(cls, chains: int, variables: int) -> "State":
        return cls(np.zeros((chains, _core.MONITOR_ROWS, variables)), np.zeros(chains, np.int64))

    @classmethod
    def join(cls, parts: Sequence["State"]) -> "State":
        values = np.concatenate([part.values for part in parts])
        return cls(values, np.concatenate([part.seen for part in parts]))

    @property
    def variables(self) -> int:
        return int(self.values.shape[2])

    def figures(self) -> dict[str, FloatArray]:
        total, undefined = int(self.seen.sum()), np.full(self.variables, np.nan)
        with np.errstate(all="ignore"):
            mean, variance = self._moments(0)
            travel = (self._rows("travel") + np.abs(self._offsets())).sum(axis=(0, 1))
            # The draws are gone, so the kernel is shown the ends of their likely range.
            ends = self._rows("origin")[0, 0] + mean + np.sqrt(variance) * [[[-3], [3]]]
            is_narrow = _core.statistics(ends, [Statistic("is_constant")], 1)[0] == 1
            is_constant = (travel == 0) | (is_narrow & (variance > 0) & (variance < np.inf))
            is_usable = (variance > 0) & (variance < np.inf) & ~is_constant
            time = batches = rhat = undefined
            if self.seen.min() >= MIN_DRAWS_FOR_RHAT:
                length, within, between = self._split_moments()
                rhat = np.where(is_usable, np.sqrt(1 - 1 / length + between / within), np.nan)
            if self.seen.min() >= MIN_DRAWS_FOR_ESS:
                time, batches = self._time(np.where(is_usable, variance, np.nan))
                # Long batches leave out the latest draws, which half chains take in.
                halves, half_time = 2 * len(self.seen), length * between / variance
                is_overruled = half_time > time * _chance_factor(halves)
                time = np.where(is_overruled, half_time, time)
                batches = np.where(is_overruled, halves, batches)
                time = np.maximum(time, 1 / np.log10(total))
            sd = np.where(is_usable | is_constant, np.sqrt(variance), np.nan)
            return {
                "mean": np.where(np.isfinite(travel), self._rows("origin")[0, 0] + mean, np.nan),
                "sd": sd,
                "mcse": sd * np.sqrt(time / total),
                "ess": total / time,
                "rhat": rhat,
                "batches": batches,
                "is_constant": is_constant.astype(np.float64),
            }

    def _rows(self, name: str) -> FloatArray:
        return self.values[:, _ROWS[name]]

    def _offsets(self) -> FloatArray:
        """Return how far each chain's origin is from the first chain's."""
        return self._rows("origin") - self._rows("origin")[:1]

    def _moments(self, level: int) -> tuple[FloatArray, FloatArray]:
        """Return the mean and variance of all chains' batch means, for batches of 2**level."""
        counts = (self.seen >> level)[:, np.newaxis]
        means = self._rows("level_means")[:, level] + self._offsets()[:, 0]
        mean, squares = _pool(counts, means, self._rows("level_squares")[:, level])
        return mean, squares / (counts.sum() - 1)

    def _time(self, variance: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the autocorrelation time, and the number of batches behind it.

        Short batches are many, so they give the steadiest estimate. This takes the shortest that
        outlast the correlation, and that no longer ones contradict (Lepski's method).
        """
        levels = np.arange(int(self.seen.min()).bit_length())
        counts = (self.seen >> levels[:, np.newaxis]).sum(axis=1, keepdims=True)
        levels = levels[counts[:, 0] >= _MIN_BATCHES]
        counts, sizes = counts[levels], 2.0 ** levels[:, np.newaxis]
        variances = [self._moments(level)[1] for level in levels.tolist()]
        times = sizes * np.array(variances) / variance

        floors = np.maximum.accumulate((times / _chance_factor(counts))[::-1])[::-1]
        # The bias halves as the size doubles, so the step from the level below equals it.
        corrected = np.maximum(times, 2 * times - np.concatenate([times[:1], times[:-1]]))
        is_candidate = (sizes**3 >= counts[0]) | (sizes == sizes[-1])
        suits = (
            is_candidate
            & (sizes >= _TIMES_PER_BATCH * corrected)
            & (corrected <= _LARGEST_CORRECTION * times)
            & (corrected >= floors)
        )
        suits[-1] = True
        level = suits.argmax(axis=0)
        # Few batches can agree by chance, which must not undo what shorter ones have shown.
        largest = np.maximum.accumulate(np.where(is_candidate, corrected, 0))
        return largest[level, np.arange(self.variables)], counts[level, 0].astype(np.float64)

    def _split_moments(self) -> tuple[float, FloatArray, FloatArray]:
        """Return the half chains' typical length, mean variance and variance of means."""
        means, squares = (
            self._rows(f"segment_{name}").swapaxes(0, 1) for name in ("means", "squares")
        )
        segments = np.arange(len(means))[:, np.newaxis]
        # frexp gives the bit length.
        sizes = 2 ** np.frexp((self.seen - 1) // len(means))[1].astype(np.int64)
        counts = np.clip(self.seen - sizes * segments, 0, sizes)
        is_early = segments < np.round(self.seen / sizes / 2)
        lengths, variances, centres = [], [], []
        for half in (counts * is_early, counts * ~is_early):
            weights = half[:, :, np.newaxis]
            mean, total = _pool(weights, means, np.where(weights, squares, 0))
            lengths.append(half.sum(axis=0))
            variances.append(total / (weights.sum(axis=0) - 1))
            centres.append(mean + self._offsets()[:, 0])
        length = 1 / float(np.mean(1 / np.array(lengths)))
        return length, np.mean(variances, axis=(0, 1)), np.var(centres, axis=(0, 1), ddof=1)


def _chance_factor(batches: NDArray[np.int64] | int) -> FloatArray:
    """Return how far chance can inflate a variance, in Wilson and Hilferty's approximation."""
    spread = 2 / (9 * (batches - 1))
    return np.asarray((1 - spread + _SIGNIFICANT * np.sqrt(spread)) ** 3)


def _pool(
    counts: NDArray[np.int64], means: FloatArray, squares: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Join groups along the first axis. Returns their mean and their squared deviations from it."""
    mean = (counts * means).sum(axis=0) / counts.sum(axis=0)
    return mean, (squares + counts * (means - mean) ** 2).sum(axis=0)
