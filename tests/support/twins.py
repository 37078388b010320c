"""The core diagnostics of one (chain, draw) variable in plain NumPy: slow, and easy to read."""

import numpy as np
from scipy.special import ndtri, softmax


def split(x):
    half = x.shape[1] // 2
    return np.concatenate([x[:, :half], x[:, x.shape[1] - half :]])


def normal_scores(x):
    ordered = np.sort(x, axis=None)
    ranks = (ordered.searchsorted(x, "left") + 1 + ordered.searchsorted(x, "right")) / 2
    return ndtri((ranks - 3 / 8) / (x.size + 1 / 4))


def fold(x):
    ordered = np.sort(x, axis=None)
    return np.abs(x - (ordered[(x.size - 1) // 2] + ordered[x.size // 2]) / 2)


def quantile(x, prob):
    ordered, position = np.sort(x, axis=None), 1 + (x.size - 1) * prob
    rank = int(position)
    weight = position - rank
    if weight == 0 or ordered[rank] == ordered[rank - 1]:
        return ordered[rank - 1]
    return (1 - weight) * ordered[rank - 1] + weight * ordered[rank]


def hdi(x, prob):
    ordered, span = np.sort(x, axis=None), min(int(prob * x.size), x.size - 1)
    start = np.argmin(ordered[span:] - ordered[: x.size - span])
    return ordered[start], ordered[start + span]


def mad(x):
    return 1.4826 * np.median(fold(x))


def centred(x):
    shifted = x - x[:, :1]
    return shifted - shifted.mean(axis=1, keepdims=True)


def autocovariance(x):
    length = x.shape[1]
    power = np.abs(np.fft.rfft(centred(x), 2 * length)) ** 2
    return np.fft.irfft(power)[:, :length] / length


def plain_rhat(x):
    length = x.shape[1]
    within = np.square(centred(x)).sum(axis=1).mean() / (length - 1)
    if np.ptp(x) == 0 or within == 0:
        return np.nan if np.ptp(x) == 0 else np.inf
    return np.sqrt(x.mean(axis=1).var(ddof=1) / within + (length - 1) / length)


def plain_ess(x):
    """Also returns how close the sequence came to ending elsewhere, which rounding could decide."""
    chains, length = x.shape
    if length < 6 or np.ptp(x) == 0:
        return np.nan, np.inf
    lagged = autocovariance(x.astype(float)).mean(axis=0)
    variance = lagged[0] + (x.mean(axis=1).var(ddof=1) if chains > 1 else 0)
    rho = 1 - (lagged[0] * length / (length - 1) - lagged) / variance
    rho[0] = 1
    pairs = rho[: length - 1 : 2] + rho[1::2]
    end = np.argmax((pairs <= 0) | (2 * np.arange(len(pairs)) >= length - 5))
    last = rho[2 * end] if rho[2 * end] > 0 or pairs[end] >= 0 else 0
    time = 2 * np.minimum.accumulate(pairs[:end]).sum() - 1 + last if end else 2
    return x.size / max(time, 1 / np.log10(x.size)), np.abs(pairs[: end + 1]).min()


def below_quantile(x, prob):
    cut = quantile(x, prob)
    return x < cut if cut >= x.max() else x <= cut


def rhat_inf(x):
    if len(x) < 2:
        return np.nan
    points = np.unique(x)[:-1]
    shares = (
        np.array([np.searchsorted(np.sort(chain), points, "right") for chain in x]) / x.shape[1]
    )
    with np.errstate(divide="ignore"):
        return np.sqrt(1 + np.max(shares.var(axis=0) / (shares * (1 - shares)).mean(axis=0)))


def pareto_right(x, length):
    ordered = np.sort(x, axis=None)
    excess = ordered[-length:] - ordered[-length - 1]
    points = 30 + int(np.sqrt(length))
    steps = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    thetas = 1 / excess[-1] + steps / (3 * excess[int(length / 4 + 0.5) - 1])
    kappas = np.log1p(-np.outer(thetas, excess)).mean(axis=1)
    theta = thetas @ softmax(length * (np.log(-thetas / kappas) - kappas - 1))
    return (length * np.log1p(-theta * excess).mean() + 5) / (length + 10)


def summary(x):
    """The columns of `mixwell.summary`, less any ESS whose sequence ends on a knife's edge."""
    halves, bulk = split(x), normal_scores(split(x))
    figures = {
        "mean": x.mean(),
        "sd": (x - x[0, 0]).std(ddof=1),
        "q5": quantile(x, 0.05),
        "median": np.median(x),
        "q95": quantile(x, 0.95),
        "rhat": np.fmax(plain_rhat(bulk), plain_rhat(normal_scores(split(fold(x))))),
        "rhat_inf": rhat_inf(x),
    }
    sizes = {
        "mcse_mean": [plain_ess(halves - x[0, 0])],
        "ess_bulk": [plain_ess(bulk)],
        "ess_tail": [plain_ess(1.0 * split(below_quantile(x, p))) for p in (0.05, 0.95)],
    }
    for name, results in sizes.items():
        ess, margin = np.min(results, axis=0)
        if margin > 1e-11:
            figures[name] = figures["sd"] / np.sqrt(ess) if name == "mcse_mean" else ess
    return figures
