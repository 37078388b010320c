"""Where the true values of one fit lie among its draws."""

from typing import NamedTuple

import numpy as np

from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.statistics import Statistic, compute_all
from mixwell._diagnostics.summary import Summary
from mixwell._draws.draws import Draws

LEVELS = 100
# Draws this many autocorrelation times apart are as good as independent.
_TIMES_APART = 2
# Stan has written as few as six digits, so a constant may differ from its truth by this share.
_ROUNDING = 1e-5
_INTERVAL = (Statistic("quantile", 0.025), Statistic("quantile", 0.975))


class Ranked(NamedTuple):
    """The variables that have a truth. Figures are (variable,), or (fit, variable) in a study."""

    variable: tuple[str, ...]
    truth: FloatArray
    rank: FloatArray
    quantile: FloatArray
    """The share of all draws below the truth, with ties split at random."""
    mean: FloatArray
    sd: FloatArray
    ess: FloatArray
    ties: FloatArray
    """The share of all draws that equal the truth."""
    width: FloatArray
    """That of the central 95% interval."""
    covered: FloatArray
    """1 if that interval, with its ends, holds the truth, and 0 if not."""


def ranked(
    draws: Draws, truth: FloatArray, summary: Summary, levels: int, rng: np.random.Generator
) -> Ranked:
    """`truth` has NaN for the variables to leave out. `summary` is that of all of `draws`."""
    columns = np.flatnonzero(~np.isnan(truth))
    truth, mean, sd = truth[columns], summary["mean"][columns], summary["sd"][columns]
    if "ess_nested" in summary.columns:
        ess = summary["ess_nested"][columns]
    else:
        ess = np.fmin(summary["ess_bulk"], summary["ess_tail"])[columns]
    ess = np.where(summary.is_constant[columns], draws.n_chains * draws.n_draws, np.nan_to_num(ess))
    figures = np.empty((6, len(columns)))
    chosen = draws if len(columns) == draws.n_variables else draws.take(columns)
    chance = rng.random((3, len(columns)))
    for part, block in chosen.blocks():
        figures[:, part] = _figures(block, truth[part], ess[part], levels, chance[:, part])
    rank, quantile, *others = figures
    names = tuple(draws.names[column] for column in columns)
    return Ranked(names, truth, rank, quantile, mean, sd, *others)


def _figures(
    block: Block, truth: FloatArray, ess: FloatArray, levels: int, chance: FloatArray
) -> FloatArray:
    # NumPy is slow to reduce the long axis of an array whose short axis is the contiguous one.
    values = np.ascontiguousarray(block.transpose(2, 0, 1)).reshape(block.shape[2], -1)
    total, lowest = values.shape[1], values.min(axis=1)
    if (is_constant := lowest == values.max(axis=1)).any():
        is_rounded = is_constant & np.isclose(lowest, truth, rtol=_ROUNDING, atol=0)
        truth = np.where(is_rounded, lowest, truth)
    with np.errstate(over="ignore"):
        bound = truth.astype(values.dtype)[:, np.newaxis]
    flags = np.array([values < bound, values == bound])
    share_below, share_tied = flags.sum(axis=2) / total
    quantile = share_below + chance[0] * share_tied
    low, high = compute_all(Draws(block), _INTERVAL, 1)
    with np.errstate(invalid="ignore"):
        interval = [high - low, (low <= bound[:, 0]) & (bound[:, 0] <= high)]

    kept = np.clip(np.minimum(ess // _TIMES_APART, total), 1, levels - 1)
    steps, counts = np.arange(levels - 1), kept[:, np.newaxis]
    rows = np.minimum((steps + 0.5) * total // counts, total - 1).astype(np.intp)
    thinned = flags[:, np.arange(len(values))[:, np.newaxis], rows]
    below, ties = (thinned & (steps < counts)).sum(axis=2)
    rank = below + np.floor(chance[1] * (ties + 1))
    # A rank among fewer draws stands for a run of levels. Any one of them keeps it uniform.
    rank = np.where(kept < levels - 1, (rank + chance[2]) * levels // (kept + 1), rank)
    has_nan = np.isnan(lowest)
    figures = np.where(has_nan, np.nan, [rank, quantile, ess, share_tied, *interval])
    figures[2, has_nan] = 0
    return figures
