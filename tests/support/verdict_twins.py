"""Plain NumPy twins of the fused kernel's figures that only the verdict uses.

Each takes one variable as (chain, draw). `scores` are its bulk normal scores in the same shape.
"""

import numpy as np

TAIL = 32


def edge_length(x):
    """The draws at each end of a chain that count as its edge."""
    return x.shape[1] // 10


def has_edges(x):
    return x.shape[1] >= 20 and x.size >= 80


def inner(x):
    return x[:, edge_length(x) : -edge_length(x)]


def start_chi_square(x, scores, time_bulk):
    counts = [2**power for power in range(edge_length(x).bit_length())]
    return max(np.sum(scores[:, :k].mean(axis=1) ** 2) / min(time_bulk / k, 1) for k in counts)


def step_time(scores):
    halves = scores.reshape(2 * len(scores), -1)
    halves = halves - halves.mean(axis=1, keepdims=True)
    correlation = np.sum(halves[:, 1:] * halves[:, :-1]) / np.sum(halves**2)
    return (1 + correlation) / (1 - correlation)


def within_time(scores):
    """Geyer's sum within half chains, raised for what centring them takes, at most twofold."""
    halves = scores.reshape(2 * len(scores), -1)
    halves, length = halves - halves.mean(axis=1, keepdims=True), halves.shape[1]
    sums = np.array([np.sum(halves[:, lag:] * halves[:, : length - lag]) for lag in range(length)])
    pairs = sums.reshape(-1, 2).sum(axis=1) / sums[0]
    count = next(at for at, pair in enumerate(pairs) if pair <= 0 or 2 * at + 5 >= length)
    last = max(sums[2 * count] / sums[0], 0)
    time = 2 * np.minimum.accumulate(pairs[:count]).sum() - 1 + last
    return max(time / max(1 - (4 * count + 1) / length, 0.5), 1)


def start_is_outside(x):
    return x[:, 0].max() > inner(x).max() or x[:, 0].min() < inner(x).min()


def effect(added, others):
    """How far `added` moves the mean or raises the sd of `others`, in their sds."""
    both = np.append(others, added)
    with np.errstate(divide="ignore", invalid="ignore"):
        return max(abs(both.mean() - others.mean()), both.std() - others.std()) / others.std()


def rarity(distance, other_distances):
    """Minus the log of the chance of one draw so far out, by Hill's fit to the others' tail."""
    *tail, base = np.sort(other_distances, axis=None)[::-1][: TAIL + 1]
    if base == 0 or distance <= tail[0]:
        return 0.0
    total = max(np.log(np.divide(tail, base)).sum(), 0.1 * TAIL)
    return np.log(other_distances.size / TAIL) + TAIL * np.log1p(np.log(distance / base) / total)


def start_effect(x):
    return effect(x[:, : edge_length(x)], inner(x)) if start_is_outside(x) else 0.0


def start_rarity(x):
    distances = np.abs(x - np.median(x))
    return rarity(distances[:, 0].max(), inner(distances))


def end_effect(x):
    return start_effect(x[:, ::-1])


def end_rarity(x):
    return start_rarity(x[:, ::-1])


def lone_effect(x):
    farthest = np.abs(x - np.median(x)).argmax()
    return effect(x.ravel()[farthest], np.delete(x, farthest))


def lone_rarity(x, least_effect):
    distances = np.sort(np.abs(x - np.median(x)), axis=None)
    return rarity(distances[-1], distances[:-1]) if lone_effect(x) >= least_effect else 0.0


def stuck_value_share(x):
    """The share of the moving chains' draws that equal the first constant chain's value."""
    is_constant = np.ptp(x, axis=1) == 0
    if is_constant.all() or not is_constant.any():
        return 0.0
    return np.mean(x[~is_constant] == x[is_constant][0, 0])


def cycle_length(x):
    """The period with which the first chain repeats itself exactly, 20 times or more; or 0."""
    chain = x[0]
    returns = np.flatnonzero(chain[1 : len(chain) // 20 + 1] == chain[0]) + 1
    period = returns[0] if len(returns) else 0
    return period if period > 1 and (chain[period:] == chain[:-period]).all() else 0


def batch_means(scores):
    """Five batches from each end of each chain, with a gap between them: (chain, 10)."""
    chains, draws = scores.shape
    length = draws // 11
    kept = np.hstack([scores[:, : 5 * length], scores[:, -5 * length :]])
    return kept.reshape(chains, 10, length).mean(axis=2)


def echo(chain, low, high):
    """The rise and lag of the highest peak in the pooled autocorrelation of (draw, variable)."""
    series = np.clip(chain, low, high) / (high - low)
    series -= series.mean(axis=0)
    lags = range(1, len(chain) // 8)
    correlations = [np.sum(series[lag:] * series[:-lag]) / np.sum(series**2) for lag in lags]
    rises = correlations[1:] - np.maximum.accumulate(np.abs(correlations[:-1]))
    return rises.max(), rises.argmax() + 2
