"""Tests of combinations and shapes. They see a sample of the fit, which bounds their cost."""

from typing import Literal, NamedTuple

import numpy as np

from mixwell._base.types import Columns, FloatArray
from mixwell._draws.gradients import Gradients
from mixwell._draws.store import Store
from mixwell._verdict import chance
from mixwell._verdict.bias.series import Series, moments
from mixwell._verdict.tuning import BIAS

# With these, the tests of shape are uncorrelated with those of location and spread in normal draws.
_DAMPING, _SKEW_CENTRE, _TAIL_CENTRE = 0.3, 0.72, 2.27


class Combination(NamedTuple):
    """Variables that are off together or in shape, with those that matter most first."""

    columns: Columns
    kind: Literal["location", "spread", "shape"]
    size: float
    """The shift in sds, the ratio of sds, or the mean of a series of shape in its own sds."""


def sampled_columns(checked: Columns, size: int) -> Columns:
    """Choose a bounded number of variables. Neighbours are the likeliest to be correlated."""
    most = min(BIAS.combined_variables, size // BIAS.draws_per_combined)
    if len(checked) <= most:
        return checked
    run = most // 3
    starts = 0, (len(checked) - run) // 2, len(checked) - run
    return np.concatenate([checked[start : start + run] for start in starts])


def _rows_of(store: Store, columns: Columns, out: FloatArray) -> None:
    """Write evenly spaced draws of some variables, shaped (variable, chain, draw)."""
    step, done = store.shape[1] // out.shape[2], 0
    # An array gives neighbouring variables without a copy.
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
    for block in (block for run in runs for block in store.blocks(run)):
        out[done : done + block.shape[2]] = block[:, ::step][:, : out.shape[2]].transpose(2, 0, 1)
        done += block.shape[2]


def worst_in_sample(
    gradients: Gradients, columns: Columns, each: Series, level: float, tests_shape: bool
) -> Combination | None:
    """Test the combinations of some variables, and then their shapes, each at `level`."""
    (chains, length, _), width = gradients.positions.shape, len(columns)
    length //= min(max(chains * length // BIAS.combined_draws, 1), length)
    both = np.empty((2, width, chains, length))
    _rows_of(gradients.positions, columns, both[0])
    _rows_of(gradients.values, columns, both[1])
    x, g = both.reshape(2, width, -1)[..., : chains * length // 2 * 2]
    sd, allowance = each.sd[columns, np.newaxis], each.edge_terms()[:, columns]
    x -= each.centre[columns, np.newaxis]
    x *= 1 / sd
    g *= gradients.sign * sd
    found = _worst_combination(x, g, allowance, level) if width > 1 else None
    if found is None and tests_shape and _has_shapes_to_test(gradients, columns, each):
        found = _worst_shapes(x, g, allowance, level)
    return found and found._replace(columns=columns[found.columns])


def _has_shapes_to_test(gradients: Gradients, columns: Columns, each: Series) -> bool:
    # A gradient that is a straight line is a normal target's, whose two moments say all.
    straightness = each.mean[1, columns] / (each.sd * each.gradient_sd)[columns]
    # A bound far out in a tail, which the other tests bear, would look like a wrong shape.
    chains, length, _ = gradients.positions.shape
    most_at_edge = BIAS.edge_share / 2 + BIAS.edge_draws / (chains * length)
    is_open = each.edge_share[:, columns].max() < most_at_edge
    return bool(is_open and straightness.min() < BIAS.straight)


def _worst_combination(
    x: FloatArray, g: FloatArray, allowance: FloatArray, level: float
) -> Combination | None:
    """Let each half of the draws choose the directions that look worst, and the other test them."""
    x, g = (rows.reshape(len(rows), 2, -1).swapaxes(0, 1) for rows in (x, g))
    directions, duals = _directions(x, g)
    sums, slopes = (directions[::-1] @ x).swapaxes(1, 2), (duals[::-1] @ g).swapaxes(1, 2)
    series = Series.of(moments(sums, slopes, 1))
    # Each half chose for the other, so by chance they err together, and count only as one.
    series.error[:] *= np.sqrt(2)
    is_off = series.are_off(chance.normal_limit(level / 6), allowance.max(axis=1, keepdims=True))
    is_off &= [[False, False, True], [True, True, False]]
    if not np.count_nonzero(is_off):
        return None
    shift, ratio = series.sizes()
    worst = int(np.where(is_off, np.abs([shift, ratio - 1]), 0).max(axis=0).argmax())
    weights = np.abs(directions[:, worst]).sum(axis=0)
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > weights.max() / 2)]
    if is_off[0, worst]:
        return Combination(order, "location", float(shift[worst]))
    return Combination(order, "spread", float(ratio[worst]))


def _worst_shapes(
    x: FloatArray, g: FloatArray, allowance: FloatArray, level: float
) -> Combination | None:
    """Test the skew and tails of each variable, and the tails of all together.

    For any smooth f, f g + f' has the mean 0. These are damped polynomials, which keep a finite
    variance under heavy tails.
    """
    width, squares = len(x), x * x
    damping = 1 / (1 + _DAMPING * squares)
    pull = g - 2 * _DAMPING * x * damping
    rows = np.empty((2 * width + 1, x.shape[1]))
    rows[:width] = damping * ((squares - _SKEW_CENTRE) * pull + 2 * x)
    rows[width:-1] = damping * ((squares - _TAIL_CENTRE) * (x * pull + 1) + 2 * squares)
    radius, unit = squares.sum(axis=0), np.sqrt(2 * width + 4)
    excess = (radius - width - 2) / unit
    soft = 1 / np.sqrt(1 + excess**2 / 4)
    rows[-1] = soft * (excess * ((x * g).sum(axis=0) + width) + 2 * radius * soft**2 / unit)
    series = Series.of(moments(rows.T[np.newaxis], rows.T[np.newaxis], 1))
    # At an edge, these functions are up to twice as large as those of location and spread.
    at_edges = 2 * np.append(allowance, allowance[1].sum() / unit / 2)
    is_off = series.are_off(chance.normal_limit(level / (2 * len(rows))), at_edges)[0]
    if not np.count_nonzero(is_off):
        return None
    sizes = np.where(is_off, np.abs(series.mean[0]), 0)
    own = np.maximum(sizes[:width], sizes[width:-1])
    order = np.argsort(-own, kind="stable")[: np.count_nonzero(own) or width]
    return Combination(order, "shape", float(sizes.max()))


def _directions(x: FloatArray, g: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Find, in each half, the widest, the narrowest and the most shifted combination.

    Each is a row of weights for standardised draws, and a dual row for their gradients. The two
    have the product 1, which is all that the identities need.
    """
    _, width, half = x.shape
    covariance = x @ x.swapaxes(1, 2) / half + BIAS.ridge * np.eye(width)
    # Once the draws are whitened, every direction is about as noisy as any other.
    root = np.linalg.cholesky(covariance)
    whitener = np.linalg.inv(root)
    spread = whitener @ (x @ g.swapaxes(1, 2)) @ root
    axes = np.linalg.eigh(spread + spread.swapaxes(1, 2))[1]
    pull = g.sum(axis=2)[:, np.newaxis] @ root
    pull /= np.sqrt(pull @ pull.swapaxes(1, 2))
    units = np.concatenate([axes[:, :, [0, -1]].swapaxes(1, 2), pull], axis=1)
    return units @ whitener, units @ root.swapaxes(1, 2)
