"""Finding hard bounds that tie variables together, and so show in no single one of them.

Stein's identities fail at such a bound even though the draws are right. Finding one can only clear
a fit, so the search is made only after a test has failed.
"""

from collections.abc import Iterator

import numpy as np

from mixwell._base.forks import no_fork
from mixwell._base.types import Block, Columns, Flags, FloatArray
from mixwell._draws.gradients import Gradients
from mixwell._draws.store import Store
from mixwell._verdict.bias.sample import sample_of
from mixwell._verdict.bias.series import most_at_edge
from mixwell._verdict.tuning import BIAS

_VALUES_AT_ONCE, _PROBED_DRAWS = 1 << 18, 32
# A sum is fixed if, among so many draws, it varies by this share of what its terms do. That allows
# for rounding, which can also bring a few other totals between two that should be equal.
_SUMMED_DRAWS, _FIXED, _NEAREST_TOTALS = 8, 1e-3, 4
# A variable takes part in a bound if its weight is this share of the largest.
_LEAST_WEIGHT = 0.05
_TRIED_COUNTS = (2, 3, 4, 6, 9, 14, BIAS.combined_variables)
# The standard errors by which chance may break an identity at a bound.
_ERRORS = 2
# The sharpness, per sd, of each smooth maximum in the search for a face, and the steps at each.
_SHARPNESS, _NEWTON_STEPS = (2, 8, 32), 4


def tied_neighbours(positions: Store) -> Flags:
    """Mark the elements of ordered vectors, simplexes, unit vectors and vectors that sum to 0."""
    return _are_ordered(positions) | _have_fixed_sum(positions)


def _narrow_blocks(positions: Store) -> Iterator[Block]:
    for block in positions.blocks(np.arange(positions.shape[2])):
        width = max(_VALUES_AT_ONCE // (block.shape[0] * block.shape[1]), 1)
        yield from (block[:, :, at : at + width] for at in range(0, block.shape[2], width))


def _are_ordered(positions: Store) -> Flags:
    """Mark the neighbours whose draws crowd against each other, and never cross."""
    is_tied, crowded = [[False]], most_at_edge(positions.shape[0] * positions.shape[1])
    last: Block = np.empty((*positions.shape[:2], 0))
    for part in _narrow_blocks(positions):
        gaps, last = np.diff(part, axis=2, prepend=last), part[:, :, -1:]
        # A few draws show that most neighbours cross.
        signs = np.sign(gaps[0, :_PROBED_DRAWS])
        may_be = np.abs(signs.sum(axis=0)) == len(signs)
        gaps = gaps[:, :, may_be] * signs[0, may_be]
        at_edge = (gaps < BIAS.edge_width * gaps.std(axis=(0, 1))).mean(axis=(0, 1))
        may_be[may_be] = (gaps >= 0).all(axis=(0, 1)) & (at_edge >= crowded)
        is_tied.append(may_be.tolist())
    between = np.concatenate([*is_tied, [False]]).astype(bool)
    return np.asarray(between[:-1] | between[1:])


def _have_fixed_sum(positions: Store) -> Flags:
    """Mark each run of neighbours whose sum, or sum of squares, is the same in every draw.

    Over such a run, the running total across the variables returns to what it was before, in every
    draw at once. Sorting the totals finds these returns without trying every pair of ends.
    """
    chains, length, count = positions.shape
    places = np.divmod(np.linspace(0, chains * length - 1, _SUMMED_DRAWS).astype(int), length)
    probes = np.hstack([block[places] for block in _narrow_blocks(positions)], dtype=float)
    ends = np.zeros(count + 1, np.intp)
    for terms in (probes, np.square(probes)):
        moves = np.nan_to_num(terms[1:] - terms[0], posinf=0, neginf=0)
        for first, last in _returns(moves):
            ends[first] += 1
            ends[last] -= 1
    return np.asarray(np.cumsum(ends)[:-1] > 0)


def _returns(moves: FloatArray) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each run of variables whose `moves` cancel."""
    sizes = np.abs(moves).max(axis=0)
    totals = np.cumsum(np.pad(moves, ((0, 0), (1, 0))), axis=1)
    order = np.argsort(totals.sum(axis=0), kind="stable")
    for reach in range(1, min(_NEAREST_TOTALS, len(order))):
        first, last = np.sort([order[:-reach], order[reach:]], axis=0)
        gaps = np.abs(totals[:, first] - totals[:, last]).max(axis=0)
        # After a far larger variable, the totals are too coarse to show a small one at all.
        gaps += np.spacing(np.abs(totals[:, last]).max(axis=0))
        is_fixed = gaps < _FIXED * np.minimum(sizes[first], sizes[last - 1])
        yield from zip(first[is_fixed].tolist(), last[is_fixed].tolist(), strict=True)


def tied_among(gradients: Gradients, columns: Columns) -> Columns:
    """Give those of a few variables that any one linear equation or inequality binds."""
    x, g = (
        sample_of(store, columns).reshape(-1, len(columns)).astype(float)
        for store in (gradients.positions, gradients.values)
    )
    sd = x.std(axis=0)
    x, g = (x - x.mean(axis=0)) / sd, g * (gradients.sign * sd)
    if not (np.isfinite(x).all() and np.isfinite(np.square(g).sum())):
        return columns[:0]
    with no_fork:
        return _tied_by_a_plane(x, g, columns)


def _tied_by_a_plane(x: FloatArray, g: FloatArray, columns: Columns) -> Columns:
    """`x` holds the standardised draws of these columns, and `g` their gradients."""
    variances, axes = np.linalg.eigh(x.T @ x / len(x))
    if (is_flat := variances < BIAS.ridge).any():
        return columns[_take_part(np.linalg.norm(axes[:, is_flat], axis=1))]
    # A bound adds its outward normal to the mean gradient, and narrows the draws along that normal.
    whitener, pull = axes / np.sqrt(variances), g.mean(axis=0)
    spread = (x @ whitener).T @ g @ (axes * np.sqrt(variances))
    narrowest = whitener @ np.linalg.eigh(spread + spread.T)[1][:, -1]
    narrowest *= np.copysign(1, (x @ narrowest) @ (x @ pull))
    # Fewer variables give a sharper face, so those that weigh most are tried first.
    for count in sorted({min(count, len(columns)) for count in _TRIED_COUNTS}):
        for outward in (pull, narrowest):
            chosen = np.argsort(-np.abs(outward))[:count]
            if (normal := _bound(x[:, chosen], g[:, chosen], outward[chosen])) is not None:
                return columns[chosen[_take_part(np.abs(normal))]]
    return columns[:0]


def _take_part(weights: FloatArray) -> Flags:
    return np.asarray(weights >= _LEAST_WEIGHT * weights.max())


def _bound(x: FloatArray, g: FloatArray, outward: FloatArray) -> FloatArray | None:
    """Give the normal of a plane that faces roughly `outward`, if it bounds the target."""
    covariance, half = x.T @ x / len(x), len(x) // 2
    root = np.linalg.cholesky(covariance)
    whitener = np.linalg.inv(root).T
    # Any cloud of points has faces. So one half of the draws finds it, and the other tests it.
    unit = _face(x[:half] @ whitener, outward @ root)
    unit /= np.linalg.norm(unit)
    along, slope = x[half:] @ (whitener @ unit), g[half:] @ (root @ unit)
    depth = along.max() - along
    if np.mean(depth <= BIAS.edge_width) < most_at_edge(half):
        return None
    # Wrong draws can end abruptly too. Right ones still meet the identity of any function that is
    # zero on the plane, such as depth * exp(-depth).
    terms = np.exp(-depth) * (depth * (slope + 1) - 1)
    allowed = BIAS.harmless + _ERRORS * terms.std() / np.sqrt(half)
    return np.asarray(whitener @ unit) if abs(terms.mean()) <= allowed else None


def _face(points: FloatArray, outward: FloatArray) -> FloatArray:
    """Give the normal of the face at which a ray from the centre leaves whitened points.

    Among the normals whose product with `outward` is 1, it is the one along which the farthest
    point is nearest. Newton's method finds it, with ever sharper smooth maxima for the farthest.
    """
    normal = outward / np.linalg.norm(outward)
    across = np.eye(len(normal)) - np.outer(normal, normal)
    for sharpness in np.repeat(_SHARPNESS, _NEWTON_STEPS):
        heights = sharpness * (points @ normal)
        weights = np.exp(heights - heights.max())
        weights /= weights.sum()
        centre = weights @ points
        gaps = (points - centre) @ across
        slope = across @ centre
        # The slope's length on the diagonal keeps a step short where few points have any weight.
        curvature = sharpness * ((gaps.T * weights) @ gaps)
        damping = sharpness / 2 * np.linalg.norm(slope) + BIAS.ridge
        normal = normal - np.linalg.solve(curvature + damping * np.eye(len(normal)), slope)
    return np.asarray(normal)
