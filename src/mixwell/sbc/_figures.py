"""Coverage and bias over the fits of a study, and what they say in words."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell.sbc._moments import Moments

INTERVALS = (50, 90, 95)
# In standard errors. A failed test is put down to the plainer sign, and to any that is clear.
_PLAIN, _CLEAR = 2, 3.5


def figures_of(
    truth: FloatArray, quantile: FloatArray, mean: FloatArray, sd: FloatArray
) -> dict[str, FloatArray]:
    """Give each figure and its standard error, from arrays shaped (fit, variable)."""
    figures = {}
    with np.errstate(all="ignore"):
        for percent in INTERVALS:
            inside = is_inside(quantile, percent)
            figures[f"coverage_{percent}"], figures[f"coverage_{percent}_se"] = _mean(inside)
        figures["bias"], figures["bias_se"] = _mean(mean - truth)
        z = (truth - mean) / sd
        figures["z_mean"], figures["z_mean_se"] = _mean(z)
        figures["z_sd"], figures["z_sd_se"] = _sd(z)
    return figures


def is_inside(quantile: FloatArray, percent: int) -> FloatArray:
    """Give 1 where a central interval holds the truth, 0 where not, and NaN where unknown."""
    return np.where(np.isnan(quantile), np.nan, abs(quantile - 0.5) <= percent / 200)


def _mean(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    moments = Moments(values)
    return moments.mean, moments.error


def _sd(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    moments = Moments(values)
    sd = np.sqrt(moments.variance)
    return sd, Moments((values - moments.mean) ** 2).error / (2 * sd)


def what_is_off(counts: NDArray[np.int64], coverage_90: float, z_mean: float) -> str:
    """Describe ranks that are not uniform, from their number at each level."""
    # Normal scores tell a shift from a wrong scale.
    normal, levels = NormalDist(), len(counts)
    table = np.array([normal.inv_cdf((level + 0.5) / levels) for level in range(levels)])
    scores = np.repeat(table / table.std(), counts)
    shift = scores.mean() * np.sqrt(len(scores)) / max(scores.std(), 1e-9)
    # The scores have bounds, so a large shift also squeezes them together.
    is_narrow = scores.std() > 1
    is_mere_squeeze = not is_narrow and coverage_90 < 0.9
    spread = 0 if is_mere_squeeze else abs(scores.std() - 1) * np.sqrt(2 * len(scores))
    amount = f" by {abs(z_mean):.2g} sd" if z_mean * shift > 0 else ""
    signs = {
        f"too {'low' if shift > 0 else 'high'}{amount}": abs(shift),
        f"too {'narrow' if is_narrow else 'wide'}": spread,
    }
    least = max(_PLAIN, min(_CLEAR, max(signs.values())))
    faults = " and ".join(words for words, size in signs.items() if size >= least)
    return (
        f"the posterior {f'is {faults}' if faults else 'has the wrong shape'}; "
        f"its 90% intervals hold the truth in {coverage_90:.0%} of fits"
    )
