"""Holding draws to the gradient g of their target's log density, by Stein's identities.

If the density is smooth and falls to zero at its edges, g has the mean 0, which tests a variable's
location, and -(x - mean) g has the mean 1, which tests its spread. Both hold for combinations too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mixwell import _core
from mixwell._base.errors import InputError, ReadError
from mixwell._base.text import printable
from mixwell._base.types import Block, Columns, Flags, FloatArray
from mixwell._draws.gradients import Gradients, LoadGradients
from mixwell._draws.store import Store
from mixwell._verdict import chance
from mixwell._verdict.tuning import BIAS

_TRUE_MEANS = np.array([[0.0], [1.0]])
_VALUES_AT_ONCE, _DRAWS_TO_CROSS = 1 << 18, 32


class Combination(NamedTuple):
    """A weighted sum of variables that is off, with the variables of most weight first."""

    columns: Columns
    shift: float
    """0 if it is the spread that is off."""
    sd_ratio: float


@dataclass(frozen=True, eq=False)
class Bias:
    """How far the draws lie from their target, as its gradients show.

    The figures are exact for independent normal variables. Otherwise they describe a variable with
    the others held fixed, and are a guide. They are NaN for a variable that was not checked.

    Attributes
    ----------
    shift, shift_error : ndarray
        The error of each mean, in sds, and its Monte Carlo standard error.
    sd_ratio, sd_ratio_error : ndarray
        Each sd over the true one, and its standard error.
    is_off : ndarray of bool, shape (2, variable)
        Whether the mean, and the sd, is off beyond chance and by enough to matter.
    limit : float
        The standard errors that chance allows.
    is_skipped : ndarray of bool
        The variable varies, but is discrete, has a hard bound or lacks a usable gradient.
    looks_negated : bool
        The gradients seem to have the wrong sign, so nothing was checked.
    combination : tuple or None
        The worst combination of variables, if one is off.
    """

    shift: FloatArray
    shift_error: FloatArray
    sd_ratio: FloatArray
    sd_ratio_error: FloatArray
    is_off: Flags
    limit: float
    is_skipped: Flags
    looks_negated: bool
    combination: Combination | None
    _name_source: Callable[[], Sequence[str]] = field(repr=False)

    @property
    def names(self) -> Sequence[str]:
        """The coordinates that have gradients. A sampler's own are often unconstrained."""
        return self._name_source()

    @property
    def is_found(self) -> bool:
        return self.combination is not None or bool(self.is_off.any())

    @property
    def size(self) -> FloatArray:
        """The larger of each variable's two errors, in sds."""
        return np.asarray(np.maximum(np.abs(self.shift), np.abs(self.sd_ratio - 1)))


class _Series(NamedTuple):
    """The kernel's figures. The first four have a row for the location and one for the spread."""

    mean: FloatArray
    error: FloatArray
    skewness: FloatArray
    degrees: FloatArray
    edge_share: FloatArray
    edge_distance: FloatArray
    centre: FloatArray
    sd: FloatArray
    gradient_sd: FloatArray
    is_whole: FloatArray

    @classmethod
    def of(cls, table: FloatArray, sign: int = 1) -> "_Series":
        table[0:2] *= sign
        table[4:6] *= sign
        return cls(*table[:12].reshape(6, 2, -1), *table[12:])

    def edge_terms(self) -> FloatArray:
        """Bound what the density at the extreme draws adds to each mean, should it end there."""
        density = self.edge_share / BIAS.edge_width
        of_location = np.maximum(*density) / (self.sd * self.gradient_sd)
        return np.array([of_location, np.add(*(density * self.edge_distance))])

    def are_off(self, limit: FloatArray | float, allowance: FloatArray) -> Flags:
        gap = self.mean - _TRUE_MEANS
        matters = np.abs(gap) > BIAS.harmless + allowance
        if not np.count_nonzero(matters):
            return np.asarray(matters)
        # Hall's (1992) cubic removes the skewness of t, and Wallace's formula its heavier tails.
        t, bend = gap / self.error, self.skewness / 3
        t = t * (1 + bend * t * (1 + bend * t / 3)) + bend / 2
        squared_deviate = (self.degrees - 0.5) * np.log1p(t * t / self.degrees)
        return np.asarray(matters & (squared_deviate > np.square(limit)))

    def sizes(self) -> tuple[FloatArray, FloatArray]:
        """Give the shift in sds, and the ratio of sds, that a normal target would need."""
        ratio = np.sqrt(np.maximum(self.mean[1], 0))
        return -self.mean[0] * ratio, ratio


def biases_of(
    load: LoadGradients, fits: int, is_weighted: bool, level: float, threads: int
) -> tuple[tuple[Bias, ...], str]:
    """Test each of the fits whose chains follow one another, or say why that cannot be done."""
    try:
        if (gradients := load()) is None:
            return (), ""
    except (InputError, ReadError) as error:
        return (), printable(str(error))
    chains, length, _ = gradients.positions.shape
    if is_weighted:
        return (), "the draws have importance weights"
    if (chains := chains // fits) * length < BIAS.least_draws:
        return (), f"it needs {BIAS.least_draws} draws in all"
    windows = (slice(fit * chains, (fit + 1) * chains) for fit in range(fits))
    each = [gradients] if fits == 1 else (gradients.window(own, slice(None)) for own in windows)
    return tuple(_bias_of(own, level, threads) for own in each), ""


def _moments(positions: Block, values: Block, threads: int) -> FloatArray:
    batches = min(BIAS.batches, positions.shape[0] * positions.shape[1])
    return _core.stein_moments(positions, values, batches, BIAS.edge_width, threads)


@np.errstate(all="ignore")
def _bias_of(gradients: Gradients, level: float, threads: int) -> Bias:
    """A right fit fails with chance `level`."""
    tables = [_moments(*pair, threads) for pair in gradients.blocks()]
    series = _Series.of(np.concatenate(tables, axis=1), gradients.sign)
    size = gradients.positions.shape[0] * gradients.positions.shape[1]
    is_continuous = (series.sd > 0) & (series.is_whole == 0)
    has_gradient = np.isfinite(series.gradient_sd)
    if gradients.is_given and np.count_nonzero(is_broken := is_continuous & ~has_gradient):
        _refuse_non_finite(gradients, int(is_broken.argmax()))
    most_at_edge = BIAS.edge_share + BIAS.edge_draws / size
    is_usable = is_continuous & has_gradient & (series.gradient_sd > 0)
    is_usable &= np.maximum(*series.edge_share) < most_at_edge
    bias = _tested(gradients, series, is_usable, level)
    # An order shows in no single variable. It can only clear a fit, so only a failure seeks one.
    if bias.is_found and (is_ordered := _are_ordered(gradients.positions, most_at_edge)).any():
        return _tested(gradients, series, is_usable & ~is_ordered, level)
    return bias


def _are_ordered(positions: Store, most_at_edge: float) -> Flags:
    """Mark the neighbours whose draws crowd against each other, and never cross."""
    is_tied = [[False]]
    last: Block = np.empty((*positions.shape[:2], 0))
    for block in positions.blocks(np.arange(positions.shape[2])):
        width = max(_VALUES_AT_ONCE // (block.shape[0] * block.shape[1]), 1)
        for start in range(0, block.shape[2], width):
            part = block[:, :, start : start + width]
            gaps, last = np.diff(part, axis=2, prepend=last), part[:, :, -1:]
            # A few draws show that most neighbours cross.
            signs = np.sign(gaps[0, :_DRAWS_TO_CROSS])
            may_be = np.abs(signs.sum(axis=0)) == len(signs)
            gaps = gaps[:, :, may_be] * signs[0, may_be]
            at_edge = (gaps < BIAS.edge_width * gaps.std(axis=(0, 1))).mean(axis=(0, 1))
            may_be[may_be] = (gaps >= 0).all(axis=(0, 1)) & (at_edge >= most_at_edge)
            is_tied.append(may_be.tolist())
    between = np.concatenate([*is_tied, [False]]).astype(bool)
    return np.asarray(between[:-1] | between[1:])


def _tested(gradients: Gradients, series: _Series, is_checked: Flags, level: float) -> Bias:
    size = gradients.positions.shape[0] * gradients.positions.shape[1]
    count = int(np.count_nonzero(is_checked))
    looks_negated = 2 * np.count_nonzero(is_checked & (series.mean[1] < -BIAS.harmless)) > count
    is_checked = is_checked & (not looks_negated)
    series = series._replace(mean=np.where(is_checked, series.mean, np.nan))

    # Each variable has two tests, of two sides each.
    limit = chance.normal_limit(level * (1 - BIAS.combined_share) / (4 * max(count, 1)))
    allowance, (shift, ratio) = series.edge_terms(), series.sizes()
    columns = _combined_columns(np.flatnonzero(is_checked), size)
    combination = None
    if len(columns) > 1:
        combination = _worst_combination(
            gradients, columns, series, allowance, level * BIAS.combined_share
        )
    return Bias(
        shift=shift,
        shift_error=series.error[0] * ratio,
        sd_ratio=ratio,
        sd_ratio_error=series.error[1] / (2 * ratio),
        is_off=series.are_off(limit, allowance),
        limit=limit,
        is_skipped=(series.sd != 0) & ~is_checked,
        looks_negated=bool(looks_negated),
        combination=combination,
        _name_source=gradients.name_source,
    )


def _refuse_non_finite(gradients: Gradients, column: int) -> None:
    [values] = gradients.values.blocks(np.array([column]))
    for chain, draw, _ in np.argwhere(~np.isfinite(values))[:1].tolist():
        raise InputError(
            f"gradients is {values[chain, draw, 0]} for {gradients.name_source()[column]} at "
            f"chain {chain + 1}, draw {draw + 1} of those judged; every gradient must be finite"
        )


def _combined_columns(checked: Columns, size: int) -> Columns:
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


def _worst_combination(
    gradients: Gradients, columns: Columns, each: _Series, allowance: FloatArray, level: float
) -> Combination | None:
    """Let each half of the draws choose the directions that look worst, and the other test them."""
    (chains, length, _), width = gradients.positions.shape, len(columns)
    length //= min(max(chains * length // BIAS.combined_draws, 1), length)
    both = np.empty((2, width, chains, length))
    _rows_of(gradients.positions, columns, both[0])
    _rows_of(gradients.values, columns, both[1])
    half, sd = chains * length // 2, each.sd[columns, np.newaxis]
    # (half, variable, draw)
    x, g = both.reshape(2, width, -1)[..., : 2 * half].reshape(2, width, 2, half).swapaxes(1, 2)
    x -= each.centre[columns, np.newaxis]
    directions, duals = _directions(x, g, sd, gradients.sign)
    sums = np.empty((2, 3, 2, half))
    np.matmul(directions[::-1] / sd.T, x, out=sums[0].swapaxes(0, 1))
    np.matmul(duals[::-1] * sd.T * gradients.sign, g, out=sums[1].swapaxes(0, 1))
    series = _Series.of(_moments(sums[0].transpose(1, 2, 0), sums[1].transpose(1, 2, 0), 1))
    # Each half chose for the other, so by chance they err together, and count only as one.
    series.error[:] *= np.sqrt(2)
    is_off = series.are_off(chance.normal_limit(level / 6), allowance[:, columns].max(1)[:, None])
    is_off &= [[False, False, True], [True, True, False]]
    if not np.count_nonzero(is_off):
        return None
    shift, ratio = series.sizes()
    worst = int(np.where(is_off, np.abs([shift, ratio - 1]), 0).max(axis=0).argmax())
    weights = np.abs(directions[:, worst]).sum(axis=0)
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > weights.max() / 2)]
    return Combination(columns[order], float(shift[worst]) * is_off[0, worst], float(ratio[worst]))


def _directions(
    x: FloatArray, g: FloatArray, sd: FloatArray, sign: int
) -> tuple[FloatArray, FloatArray]:
    """Find, in each half, the narrowest, the widest and the most shifted combination.

    Each is a row of weights for standardised draws, and a dual row for their gradients. The two
    have the product 1, which is all that the identities need.
    """
    half, width = x.shape[2], len(sd)
    covariance = x @ x.swapaxes(1, 2) / (half * sd * sd.T) + BIAS.ridge * np.eye(width)
    # Once the draws are whitened, every direction is about as noisy as any other.
    root = np.linalg.cholesky(covariance)
    whitener = np.linalg.inv(root)
    spread = whitener @ (x @ g.swapaxes(1, 2) * (-sign * sd.T / sd)) @ root
    axes = np.linalg.eigh(spread + spread.swapaxes(1, 2))[1]
    pull = (sign * g.sum(axis=2) * sd.T)[:, np.newaxis] @ root
    pull /= np.sqrt(pull @ pull.swapaxes(1, 2))
    units = np.concatenate([axes[:, :, [0, -1]].swapaxes(1, 2), pull], axis=1)
    return units @ whitener, units @ root.swapaxes(1, 2)
