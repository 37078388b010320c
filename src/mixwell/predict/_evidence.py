"""How clearly the data show the patterns that a model may look for, as F statistics."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_CLEAREST = 1e6


def _f_statistic(explained: float, terms: int, rows: int) -> float:
    """From the share of variance that a fit of `terms` coefficients and a mean explains."""
    return explained * (rows - terms - 1) / max(terms * (1 - explained), 1 / _CLEAREST)


def between_groups(outcome: Floats, index: Floats) -> float | None:
    """One-way analysis of variance, or None if `index` does not divide the rows into groups."""
    _, group, counts = np.unique(index, return_inverse=True, return_counts=True)
    if not 1 < len(counts) < len(outcome) or not np.var(outcome):
        return None
    means = np.bincount(group, outcome) / counts
    return _f_statistic(float(np.var(means[group]) / np.var(outcome)), len(counts) - 1, len(group))


def along(outcome: Floats, predictors: Floats) -> float:
    """The straight-line fit of `outcome` to the best single column of `predictors`."""
    y = outcome - outcome.mean()
    x = predictors.reshape(len(y), -1)
    x = x - x.mean(axis=0)
    squares = np.maximum((y @ y) * np.sum(x * x, axis=0), 1e-300)
    return _f_statistic(float(np.max((y @ x) ** 2 / squares)), 1, len(y))
