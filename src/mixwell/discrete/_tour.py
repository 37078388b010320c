"""Laying states out along a line, by a greedy tour through them."""

import numpy as np

from mixwell._base.types import FloatArray
from mixwell.discrete._distances import Row
from mixwell.discrete._states import Indices


def greedy_tour(row: Row, order: Indices) -> tuple[Indices, FloatArray]:
    """Go from `order[0]` to the nearest unvisited state, earliest on ties, and so on and back.

    Returns the states as visited, and the distance from each to the next.
    """
    tour, edges, left = order.copy(), np.zeros(len(order)), order[1:].copy()
    for step in range(len(order) - 1):
        distances = row(int(tour[step]), left)
        nearest = int(distances.argmin())
        tour[step + 1], edges[step] = left[nearest], distances[nearest]
        left[nearest:-1] = left[nearest + 1 :]
        left = left[:-1]
    if len(order) > 1:
        edges[-1] = row(int(tour[-1]), tour[:1])[0]
    return tour, edges


def best_cut(stops: Indices, edges: FloatArray) -> int:
    """Find where to open the loop so that chains, at these `stops` (chain, draw), travel least."""
    along, length = np.append(0, np.cumsum(edges[:-1])), edges.sum()
    near = np.minimum(stops[:, :-1], stops[:, 1:]).ravel()
    far = np.maximum(stops[:, :-1], stops[:, 1:]).ravel()
    direct = along[far] - along[near]
    # A move goes the long way round if the cut lies after its near end, up to its far end.
    extra, size = length - 2 * direct, len(edges) + 1
    changes = np.bincount(near + 1, extra, size) - np.bincount(far + 1, extra, size)
    travel = direct.sum() + np.cumsum(changes[:-1])
    return int(np.argmax(travel <= travel.min() + 1e-12 * travel.max()))


def positions_after(cut: int, edges: FloatArray) -> FloatArray:
    """Give each stop's distance along the tour from the stop at `cut`."""
    return np.roll(np.append(0, np.cumsum(np.roll(edges, -cut)[:-1])), cut)
