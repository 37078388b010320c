"""How well a method recovers the truth, with the Monte Carlo error of each figure.

The formulas are those of Morris, White and Crowther (2019), table 6, applied to the errors of the
posterior means. Those for the RMSE and for differences follow by the delta method.
"""

import numpy as np

from mixwell._base.types import FloatArray
from mixwell.sbc._figures import is_inside
from mixwell.sbc._moments import Moments
from mixwell.sbc._ranks import Ranked

MEASURES = ("bias", "empirical_se", "rmse", "coverage_95", "width_95")
Figures = dict[str, FloatArray]


def scores(fits: Ranked) -> FloatArray:
    """Give the error, its square, coverage and width, as (fit, score, variable)."""
    # Rows of 0.2.0 hold no interval, but their quantile says whether it covers.
    covered = np.where(np.isnan(fits.covered), is_inside(fits.quantile, 95), fits.covered)
    with np.errstate(all="ignore"):
        error = fits.mean - fits.truth
        return np.stack([error, error**2, covered, fits.width], axis=1)


class Performance:
    """The figures of one condition, from `scores` that arrive a few fits at a time."""

    def __init__(self, variables: int) -> None:
        self.moments = Moments(np.empty((0, 4, variables)))

    def add(self, scores: FloatArray) -> None:
        self.moments.add(scores)

    @property
    def count(self) -> FloatArray:
        return np.asarray(self.moments.count[0])

    def figures(self) -> Figures:
        """Give each of `MEASURES`, followed by its `_se`."""
        bias, mse, coverage, width = self.moments.mean
        bias_se, mse_se, _, width_se = self.moments.error
        count, _, intervals, widths = self.moments.count
        sd, rmse = np.sqrt(self.moments.variance[0]), np.sqrt(mse)
        # The width of only some fits, beside the coverage of all, would mislead.
        is_whole = widths == intervals
        with np.errstate(all="ignore"):
            return _named(
                (bias, bias_se),
                (sd, sd / np.sqrt(2 * (count - 1))),
                (rmse, np.where(mse_se == 0, 0, mse_se / (2 * rmse))),
                (coverage, np.sqrt(coverage * (1 - coverage) / intervals)),
                (np.where(is_whole, width, np.nan), np.where(is_whole, width_se, np.nan)),
            )


class Difference:
    """One method's figures less another's, over the data sets that both have fitted."""

    def __init__(self, variables: int) -> None:
        self._one, self._other, self._gap = (Performance(variables) for _ in range(3))

    def add(self, one: Ranked, other: Ranked) -> None:
        first, second = scores(one), scores(other)
        # Fits with different truths saw different data, whatever their folders are called.
        is_same = (one.truth == other.truth)[:, np.newaxis]
        is_pair = is_same & np.isfinite(first) & np.isfinite(second)
        first, second = np.where(is_pair, first, np.nan), np.where(is_pair, second, np.nan)
        self._one.add(first)
        self._other.add(second)
        self._gap.add(first - second)

    @property
    def count(self) -> FloatArray:
        return self._gap.count

    def figures(self) -> Figures:
        one, other = self._one.figures(), self._other.figures()
        first, second, gap = (each.moments.variance for each in (self._one, self._other, self._gap))
        covariance = (first + second - gap) / 2
        bias_se, _, coverage_se, width_se = self._gap.moments.error
        with np.errstate(all="ignore"):
            # For normal errors, two sample sds are correlated as the square of the errors' own.
            shared = covariance[0] ** 2 / np.sqrt(first[0] * second[0])
            of_sd = (first[0] + second[0] - 2 * shared) / (2 * (self.count - 1))
            a, b = 1 / (2 * one["rmse"]), 1 / (2 * other["rmse"])
            of_rmse = (a**2 * first[1] + b**2 * second[1] - 2 * a * b * covariance[1]) / self.count
            sd_se, rmse_se = np.sqrt(np.maximum([of_sd, of_rmse], 0))
        values = [one[name] - other[name] for name in MEASURES]
        errors = [bias_se, sd_se, rmse_se, coverage_se, width_se]
        return _named(
            *((v, np.where(np.isnan(v), np.nan, e)) for v, e in zip(values, errors, strict=True))
        )


def _named(*pairs: tuple[FloatArray, FloatArray]) -> Figures:
    return {
        name + ending: figure
        for name, pair in zip(MEASURES, pairs, strict=True)
        for ending, figure in zip(("", "_se"), pair, strict=True)
    }
