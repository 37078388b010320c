"""Seeded experiments from the papers behind the newer diagnostics."""

from itertools import product

import numpy as np

from .chains import ar1

RING_WEIGHTS = np.array([10, 8, 4, 2, 3, 6, 9, 7, 3, 2, 3, 5.0])


def one_correlated_chain(rng, correlation, shape, phi=0.0):
    """Unit normals, in whose last chain the first two variables are correlated."""
    x = ar1(rng, phi, shape)
    x[-1, :, 1] = correlation * x[-1, :, 0] + np.sqrt(1 - correlation**2) * x[-1, :, 1]
    return x


def sticky(rng, stay, shape):
    """Stationary unit normals that repeat the last draw with probability `stay`."""
    moved = np.where(rng.random(shape[:2]) < stay, 0, np.arange(shape[1]))
    last = np.maximum.accumulate(moved, axis=1)
    return rng.normal(size=shape)[np.arange(shape[0])[:, None], last]


def short_chains(rng, superchains, members, variables, remainder):
    """One draw of AR(1) chains that keep `remainder` of their superchain's start, of sd 3."""
    starts = np.repeat(rng.normal(0, 3, (superchains, 1, variables)), members, axis=0)
    return remainder * starts + np.sqrt(1 - remainder**2) * rng.normal(size=starts.shape)


def ring_walk(rng, weights, chains, draws):
    """Metropolis steps to either neighbour on a ring, from the stationary law."""
    states = np.empty((chains, draws), dtype=int)
    state = rng.choice(len(weights), chains, p=weights / weights.sum())
    steps, bars = rng.choice([-1, 1], (draws, chains)), rng.random((draws, chains))
    for draw in range(draws):
        proposed = (state + steps[draw]) % len(weights)
        state = np.where(bars[draw] * weights[state] < weights[proposed], proposed, state)
        states[:, draw] = state
    return states


def partitions_of(size):
    """Every partition, as labels in order of first appearance."""
    rows = product(*(range(item + 1) for item in range(size)))
    return np.array(
        [row for row in rows if all(row[i] <= max(row[:i]) + 1 for i in range(1, size))]
    )


def mixture_log_weights(partitions, concentration):
    """A Chinese-restaurant mixture of six points, with noise variance 1/2 and means N(0, 4)."""
    y = np.array([-2.1, -1.6, -0.3, 0.4, 1.5, 2.3])

    def cluster(values):
        size = len(values)
        prior = np.log(concentration) + np.log(np.arange(1, size)).sum()
        return prior - np.log1p(8 * size) / 2 + 8 * values.sum() ** 2 / (1 + 8 * size)

    return np.array([sum(cluster(y[row == k]) for k in set(row)) for row in partitions])


def gibbs_partitions(rng, partitions, log_weights, chains, draws):
    """Reassign one random item per step. Returns rows of `partitions`."""
    together = partitions[:, :, None] == partitions[:, None, :]
    weights, moves = np.exp(log_weights), 0
    for item in range(partitions.shape[1]):
        others = np.delete(np.delete(together, item, 1), item, 2).reshape(len(partitions), -1)
        reachable = (others[:, None] == others).all(axis=2) * weights
        moves = moves + reachable / reachable.sum(axis=1, keepdims=True) / partitions.shape[1]
    # Row r of the cumulative table spans r to r + 1, so one search serves every chain.
    table = (np.minimum(moves.cumsum(axis=1), 1) + np.arange(len(weights))[:, None]).ravel()
    states = np.empty((chains, draws), dtype=int)
    state = rng.choice(len(weights), chains, p=weights / weights.sum())
    for draw, bars in enumerate(rng.random((draws, chains))):
        states[:, draw] = state = np.searchsorted(table, state + bars) % len(weights)
    return states


def three_modes_log_density(x):
    return np.logaddexp.reduce(-50 * np.subtract.outer(x, [-3, 0, 3]) ** 2, axis=-1)


def mirrored_log_proposal(to, origin):
    return np.logaddexp(-50 * (to - origin) ** 2, -50 * (to + origin) ** 2)


def three_modes(rng, starts, draws):
    """A sampler that hops between the modes at -3 and 3, and never to or from that at 0."""
    x, state = np.empty((len(starts), draws)), np.array(starts, dtype=float)
    for draw in range(draws):
        proposed = rng.choice([-1, 1], len(state)) * state + rng.normal(0, 0.1, len(state))
        rise = three_modes_log_density(proposed) - three_modes_log_density(state)
        x[:, draw] = state = np.where(np.log(rng.random(len(state))) < rise, proposed, state)
    return x
