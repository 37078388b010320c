"""Finding chains that repeat one another, a block of variables at a time."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mixwell.store import Block

_VALUES_PER_HASH = 1 << 17


class ChainLabels(NamedTuple):
    """Chains with equal `labels` have the same second half, in the block's variables."""

    labels: list[int]
    moves: list[bool]


def label_chains(block: Block) -> ChainLabels:
    """Compare second halves, which also finds chains that share a seed and merge after a while."""
    chains = range(block.shape[0])
    labels, moves = list(chains), [True] * len(chains)
    for suspects in _groups(chains, [hash(block[chain, -1].tobytes()) for chain in chains]):
        halves = [block[chain, block.shape[1] // 2 :] for chain in suspects]
        for group in _groups(suspects, [tuple(_hashes(half)) for half in halves]):
            half = halves[suspects.index(group[0])]
            is_moving = not np.array_equal(half.min(axis=0), half.max(axis=0))
            for chain in group:
                labels[chain], moves[chain] = group[0], is_moving
    return ChainLabels(labels, moves)


def identical_chains(blocks: Sequence[ChainLabels]) -> list[list[int]]:
    """Group the chains that agree in every block. Chains that never move agree by no fault here."""
    keys = list(zip(*(block.labels for block in blocks), strict=True))
    groups = _groups(range(len(keys)), keys)
    return [group for group in groups if any(block.moves[group[0]] for block in blocks)]


def _hashes(chain: Block) -> Iterable[int]:
    step = max(1, _VALUES_PER_HASH // chain.shape[1])
    return (hash(chain[start : start + step].tobytes()) for start in range(0, len(chain), step))


def _groups(chains: Iterable[int], keys: Iterable[Hashable]) -> list[list[int]]:
    by_key: dict[Hashable, list[int]] = {}
    for chain, key in zip(chains, keys, strict=True):
        by_key.setdefault(key, []).append(chain)
    return [group for group in by_key.values() if len(group) > 1]
