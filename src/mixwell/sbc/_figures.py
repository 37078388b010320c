"""Coverage and bias over the fits of a study, and what they say in words."""

from statistics import NormalDist

import numpy as np

from mixwell._base.types import FloatArray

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
            is_inside = np.where(np.isnan(quantile), np.nan, abs(quantile - 0.5) <= percent / 200)
            figures[f"coverage_{percent}"], figures[f"coverage_{percent}_se"] = _mean(is_inside)
        figures["bias"], figures["bias_se"] = _mean(mean - truth)
        z = (truth - mean) / sd
        figures["z_mean"], figures["z_mean_se"] = _mean(z)
        figures["z_sd"], figures["z_sd_se"] = _sd(z)
    return figures


def _mean(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    is_known = np.isfinite(values)
    count = is_known.sum(axis=0)
    mean = values.sum(axis=0, where=is_known) / count
    variance = ((values - mean) ** 2).sum(axis=0, where=is_known) / (count - 1)
    return mean, np.sqrt(variance / count)


def _sd(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    count = np.isfinite(values).sum(axis=0)
    variance, error = _mean((values - _mean(values)[0]) ** 2)
    sd = np.sqrt(variance * count / (count - 1))
    return sd, error / (2 * sd)


def what_is_off(ranks: FloatArray, levels: int, coverage_90: float, z_mean: float) -> str:
    """Describe ranks that are not uniform. Their normal scores tell a shift from a wrong scale."""
    normal = NormalDist()
    table = np.array([normal.inv_cdf((level + 0.5) / levels) for level in range(levels)])
    scores = table[ranks[~np.isnan(ranks)].astype(np.intp)] / table.std()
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
