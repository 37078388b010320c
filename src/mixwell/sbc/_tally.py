"""The test of a study's ranks, from counts that take no more memory for more fits."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell._base.text import counted, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.results import Outcome
from mixwell.ecdf import EcdfTest
from mixwell.ecdf._comparison import uniformity_of_counts
from mixwell.sbc._figures import is_inside, what_is_off
from mixwell.sbc._moments import Moments
from mixwell.sbc._ranks import Ranked

# With fewer, a shift of half an sd often goes unseen.
MIN_FITS = 50
# A fit with few effective draws has a blurred rank, and more such fits than this can hide a fault.
_MAX_SHORT_SHARE = 0.1
# A variable is discrete, and its truths may well repeat, if this share of draws equal the truth.
_DISCRETE_TIES = 0.01
# Rounding repeats some truths. A grid repeats more than this share, or puts many fits on one value.
_MAX_REPEATED_SHARE, _MAX_SHARE_OF_ONE_VALUE, _CHANCE_COPIES = 1 / 3, 0.05, 4
_TRUTHS_SAMPLED, _FEWEST_FITS_SAMPLED = 40_000, 200


class RankTest(NamedTuple):
    outcome: Outcome
    tests: dict[str, EcdfTest]
    p_values: FloatArray
    coverage_90: FloatArray
    problems: dict[str, str]
    doubts: tuple[str, ...]
    """The reasons why finding nothing is no pass."""


class Tally:
    """Counts the ranks of fits that share `names`. `fixed` says that no test is wanted."""

    def __init__(self, names: Sequence[str], levels: int, fixed: bool) -> None:
        self.names, self.levels, self.fixed = tuple(names), levels, fixed
        self.fits = 0
        self.counts = np.zeros((len(names), levels), np.int64)
        self.short = np.zeros(len(names), np.int64)
        self._signs = Moments(np.empty((0, 3, len(names))))
        self._lowest = self._highest = np.full(len(names), np.nan)
        self._sample = np.empty((0, len(names)))

    def add(self, fits: Ranked) -> None:
        """Take figures shaped (fit, variable), with NaN where a fit has no truth."""
        self.fits += len(fits.truth)
        self.short += (fits.ess < self.levels - 1).sum(axis=0)
        cells = fits.rank + self.levels * np.arange(len(self.names))
        found = np.bincount(cells[~np.isnan(cells)].astype(np.intp), minlength=self.counts.size)
        self.counts += found.reshape(self.counts.shape)
        with np.errstate(all="ignore"):
            # Rows of 0.2.0 hold no ties, so there only a constant is known to be discrete.
            ties = np.where(fits.sd == 0, 1, fits.ties)
            signs = [is_inside(fits.quantile, 90), (fits.truth - fits.mean) / fits.sd, ties]
        self._signs.add(np.stack(signs, axis=1))
        self._lowest = np.fmin(self._lowest, np.fmin.reduce(fits.truth))
        self._highest = np.fmax(self._highest, np.fmax.reduce(fits.truth))
        self._sample = _sampled(np.concatenate([self._sample, fits.truth]))

    def close(self) -> None:
        """Decide, once every fit is in, which variables can be tested."""
        self.is_same = self._lowest == self._highest
        is_continuous = ~(self._signs.mean[2] > _DISCRETE_TIES)
        self._on_a_grid = [
            self.names[column]
            for column in np.flatnonzero(is_continuous)
            if _repeats(self._sample[:, column])
        ]
        self._sample = np.empty((0, len(self.names)))
        # Given one chosen truth, the ranks of the other variables need not be uniform either.
        can_test = not (self.fixed or self._on_a_grid)
        self.is_tested = ~self.is_same & (self.counts.sum(axis=1) > 1) & can_test

    def test(self, level: float, unread: int = 0) -> RankTest:
        """Test each variable at `level`. `unread` more fits gave no figures at all."""
        columns = np.flatnonzero(self.is_tested)
        found = uniformity_of_counts(self.counts[columns], level)
        tests = dict(zip(compress(self.names, self.is_tested), found, strict=True))
        p_values = np.full(len(self.names), np.nan)
        p_values[columns] = [test.p_value for test in found]
        coverage, z_mean, _ = self._signs.mean
        problems = {
            self.names[row]: what_is_off(self.counts[row], coverage[row], z_mean[row])
            for row in worst_first(p_values, coverage)
            if self.is_tested[row] and tests[self.names[row]].outside
        }
        doubts = () if self.fixed else tuple(self._doubts(unread))
        outcome: Outcome = (
            "fail" if problems else "inconclusive" if doubts or self.fixed else "pass"
        )
        return RankTest(outcome, tests, p_values, coverage, problems, doubts)

    def _doubts(self, unread: int) -> Iterator[str]:
        if self.fits < MIN_FITS:
            yield f"A pass needs at least {MIN_FITS} fits, and 200 or more find smaller faults."
        if self.is_same.all() and self.fits > 1:
            yield "Every fit has the same truth. Draw each from the prior, or declare them fixed."
        elif self._on_a_grid:
            yield (
                f"The truths of {some_of(self._on_a_grid)} repeat, so even a right posterior may "
                "have uneven ranks. Declare them fixed; or draw each from the prior, keep its "
                "digits, and test each method apart."
            )
        unranked = unread + self.fits - self.counts.sum(axis=1)
        if unranked.any():
            yield (
                f"There is no rank of {some_of(list(compress(self.names, unranked)))} in up to "
                f"{counted(int(unranked.max()), 'fit')}, and a fault may be what spoiled them. "
                "Mend those fits, or exclude the variables."
            )
        is_blurred = ~self.is_same & (self.short > _MAX_SHORT_SHARE * self.fits)
        if blurred := list(compress(self.names, is_blurred)):
            yield (
                f"For {some_of(blurred)}, over {_MAX_SHORT_SHARE:.0%} "
                "of the fits have too few effective draws to show a fault. Sample them better."
            )


def shared_level(alpha: float, tallies: Sequence[Tally]) -> float:
    """Divide `alpha` among all the tests of a study."""
    return alpha / max(sum(int(tally.is_tested.sum()) for tally in tallies), 1)


def worst_first(p_values: FloatArray, coverage_90: FloatArray) -> NDArray[np.intp]:
    return np.lexsort((-abs(coverage_90 - 0.9), p_values))


def _sampled(truths: FloatArray) -> FloatArray:
    """Keep the fits whose truths hash lowest, so that copies stay together whatever their order."""
    most = max(_TRUTHS_SAMPLED // truths.shape[1], _FEWEST_FITS_SAMPLED)
    if len(truths) <= most:
        return truths
    bits = np.ascontiguousarray(truths).view(np.uint64)
    hashes = ((bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)).sum(axis=1)
    return truths[np.argsort(hashes)[:most]]


def _repeats(truths: FloatArray) -> bool:
    copies = np.unique(truths[~np.isnan(truths)], return_counts=True)[1]
    fits = copies.sum()
    return bool(
        fits - len(copies) > _MAX_REPEATED_SHARE * fits
        or copies.max(initial=0) > max(_MAX_SHARE_OF_ONE_VALUE * fits, _CHANCE_COPIES)
    )
