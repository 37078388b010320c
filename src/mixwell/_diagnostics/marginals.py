"""The shape of each variable's distribution: its density or its masses, and its intervals."""

from typing import NamedTuple

import numpy as np

from mixwell import _core
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray

_MAX_LEVELS = 60
_EVEN_POINTS, _QUANTILE_POINTS = 300, 200
# A curve ends this many interquartile ranges out, unless more than this share lies beyond.
_REACH, _MAX_SHARE_CUT = 6, 0.01


class Marginal(NamedTuple):
    points: FloatArray
    heights: FloatArray
    """(chain, point): densities, or for discrete draws their shares. NaN for a stuck chain."""
    is_discrete: bool
    share_beyond: float = 0.0
    """Of the draws, in far tails that the points leave out."""


def marginal(values: FloatArray, threads: int | None) -> Marginal:
    """Estimate each chain's distribution from finite (chain, draw) values."""
    levels, codes = np.unique(values, return_inverse=True)
    is_repeated = len(levels) <= values.size / 4 or (levels == levels.round()).all()
    if values.shape[1] < 2 or (len(levels) <= _MAX_LEVELS and is_repeated):
        counts = [
            np.bincount(chain, minlength=len(levels)) for chain in codes.reshape(values.shape)
        ]
        return Marginal(levels, np.array(counts) / values.shape[1], True)
    points = _points(values)
    # Mirroring at the extreme draws keeps the mass within any bound, which need not be known.
    images = np.concatenate([points, 2 * levels[0] - points, 2 * levels[-1] - points])
    heights = _core.chain_densities(values[:, :, np.newaxis], images, resolve_threads(threads))
    beyond = float(np.mean((values < points[0]) | (values > points[-1])))
    return Marginal(points, heights.reshape(len(values), 3, -1).sum(axis=1), False, beyond)


def _points(values: FloatArray) -> FloatArray:
    low, first, third, high = np.quantile(values, [_MAX_SHARE_CUT, 0.25, 0.75, 1 - _MAX_SHARE_CUT])
    low = max(values.min(), min(low, first - _REACH * (third - first)))
    high = min(values.max(), max(high, third + _REACH * (third - first)))
    if low == high:
        low, high = values.min(), values.max()
    # Even points alone would step over a narrow mode.
    quantiles = np.quantile(values, np.linspace(0, 1, _QUANTILE_POINTS))
    return np.union1d(np.linspace(low, high, _EVEN_POINTS), quantiles.clip(low, high))
