"""Tests of combinations and shapes. They see a sample of the fit, which bounds their cost."""

import math
from typing import Literal, NamedTuple

import numpy as np

from mixwell import _core
from mixwell._base.types import Block, Columns, FloatArray
from mixwell._draws.gradients import Gradients
from mixwell._draws.store import Store
from mixwell._verdict import chance
from mixwell._verdict.bias.series import Series
from mixwell._verdict.tuning import BIAS

# The kernel's first two combinations were chosen for their spread, and the last for its location.
_IS_TESTED = np.array([[False, False, True], [True, True, False]])
# A series of shape is tested like a location.
_MEANS = np.array([[True], [False]])


class Combination(NamedTuple):
    """Variables that are off together or in shape, with those that matter most first."""

    columns: Columns
    kind: Literal["location", "spread", "shape"]
    size: float
    """The shift in sds, the ratio of sds, or the mean of a series of shape in its own sds."""


def sample_width(size: int) -> int:
    """Give the most variables whose combinations so many draws can test."""
    return min(BIAS.combined_variables, size // BIAS.draws_per_combined)


def sampled_columns(checked: Columns, size: int) -> Columns:
    """Choose three runs of neighbours, since those are the likeliest to be correlated."""
    if len(checked) <= (most := sample_width(size)):
        return checked
    run = most // 3
    starts = 0, (len(checked) - run) // 2, len(checked) - run
    return np.concatenate([checked[start : start + run] for start in starts])


def thinned(block: Block) -> Block:
    chains, length, _ = block.shape
    kept = length // min(max(chains * length // BIAS.combined_draws, 1), length)
    step = length // kept
    return block[:, : step * kept : step]


def sample_of(store: Store, columns: Columns) -> Block:
    """Read evenly spaced draws of some variables."""
    # An array gives neighbouring variables without a copy.
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
    return np.dstack([thinned(block).copy() for run in runs for block in store.blocks(run)])


def worst_in_sample(
    gradients: Gradients,
    whole: tuple[Block, Block] | None,
    columns: Columns,
    each: Series,
    level: float,
    tests_shape: bool,
) -> Combination | None:
    """Test the combinations of some variables, and then their shapes, each at `level`.

    `whole` holds all the draws and their gradients, if they are at hand in one block.
    """
    if whole is None:
        x, g = sample_of(gradients.positions, columns), sample_of(gradients.values, columns)
    else:
        x, g = thinned(whole[0]), thinned(whole[1])
    combinations, loadings, shapes = _core.stein_sample(
        x,
        g,
        (np.arange(len(columns)) if whole is None else columns).astype(np.int64, copy=False),
        each.centre[columns],
        each.sd[columns],
        sign=gradients.sign,
        has_shapes=tests_shape and _has_shapes_to_test(gradients, columns, each),
        batches=BIAS.batches,
        edge_width=BIAS.edge_width,
        ridge=BIAS.ridge,
    )
    found = None
    if len(columns) > 1 and (series := Series.of(combinations)).may_be_off(_IS_TESTED):
        found = _worst_combination(series, loadings, each.edge_terms(columns), level)
    if found is None and shapes is not None and (series := Series.of(shapes)).may_be_off(_MEANS):
        found = _worst_shapes(series, each.edge_terms(columns), level)
    return found and found._replace(columns=columns[found.columns])


def _has_shapes_to_test(gradients: Gradients, columns: Columns, each: Series) -> bool:
    # A gradient that is a straight line is a normal target's, whose two moments say all.
    straightness = (each.mean[1] / (each.sd * each.gradient_sd))[columns]
    # A bound far out in a tail, which the other tests bear, would look like a wrong shape.
    chains, length, _ = gradients.positions.shape
    most_at_edge = BIAS.edge_share / 2 + BIAS.edge_draws / (chains * length)
    return bool(
        straightness.min() < BIAS.straight and each.edge_share.take(columns, 1).max() < most_at_edge
    )


def _worst_combination(
    series: Series, loadings: FloatArray, allowance: FloatArray, level: float
) -> Combination | None:
    # Each half of the draws chose the combinations for the other. So by chance the halves err
    # together, and they count only as one.
    series.error[:] *= math.sqrt(2)
    is_off = series.are_off(chance.normal_limit(level / 6), allowance.max(axis=1, keepdims=True))
    if not np.count_nonzero(is_off := is_off & _IS_TESTED):
        return None
    shift, ratio = series.sizes()
    worst = int(np.where(is_off, np.abs([shift, ratio - 1]), 0).max(axis=0).argmax())
    weights = loadings[worst]
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > weights.max() / 2)]
    if is_off[0, worst]:
        return Combination(order, "location", float(shift[worst]))
    return Combination(order, "spread", float(ratio[worst]))


def _worst_shapes(series: Series, allowance: FloatArray, level: float) -> Combination | None:
    """Test the series of `SteinShape` in _core/multivariate/stein.hpp."""
    width = allowance.shape[1]
    # At an edge, a variable's own two series are up to twice as large as those of its location and
    # its spread. The last series adds up the spreads of all the variables. A funnel's does so with
    # a weight of either sign, under which only the edge of a close partner fails to cancel.
    of_others = allowance[1] / math.sqrt(2 * width + 4)
    of_funnels = 2 * allowance[0] + of_others.max()
    at_edges = np.concatenate([*(2 * allowance), of_funnels, [of_others.sum()]])
    is_off = series.are_off(chance.normal_limit(level / (2 * len(at_edges))), at_edges)[0]
    if not np.count_nonzero(is_off):
        return None
    sizes = np.where(is_off, np.abs(series.mean[0]), 0)
    own = sizes[:-1].reshape(-1, width).max(axis=0)
    order = np.argsort(-own, kind="stable")[: np.count_nonzero(own) or width]
    return Combination(order, "shape", float(sizes.max()))
