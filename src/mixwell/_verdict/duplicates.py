"""Finding chains that repeat one another, a block of variables at a time."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mixwell._base.types import Block
from mixwell._verdict.tuning import TUNING

Twins: TypeAlias = list[list[int]]
"""Groups of chains that repeat one another."""

_VALUES_PER_PIECE = 1 << 17


class ChainLabels(NamedTuple):
    """Chains with equal `labels` have the same second half, with `moves` changes of value."""

    labels: list[int]
    moves: list[int]


def label_fits(block: Block, fits: int) -> dict[int, ChainLabels]:
    """Label the chains of each fit in which two may end alike. `block` holds the fits in turn."""
    # A set is the quicker way to see that the few chains of one fit all end differently.
    if fits == 1 and len(block) <= TUNING.many_chains:
        is_distinct = len({end.tobytes() for end in block[:, -1]}) == len(block)
        return {} if is_distinct else {0: _label_chains(block)}
    by_fit = block.reshape(*block.shape[:2], fits, -1)
    ends = np.add.reduce(by_fit[:, -1].astype(np.float64).view(np.uint64), -1)
    ends.sort(axis=0)
    _, suspects = (ends[1:] == ends[:-1]).nonzero()
    return {fit: _label_chains(by_fit[:, :, fit]) for fit in set(suspects.tolist())}


def _label_chains(block: Block) -> ChainLabels:
    """Compare second halves, which also finds chains that share a seed and merge after a while."""
    chains = range(block.shape[0])
    labels, moves = list(chains), [0] * len(chains)
    for suspects in _groups(chains, [hash(block[chain, -1].tobytes()) for chain in chains]):
        halves = [block[chain, block.shape[1] // 2 :] for chain in suspects]
        for group in _groups(suspects, [_fingerprint(half) for half in halves]):
            pieces = _pieces(halves[suspects.index(group[0])])
            count = sum(int(np.count_nonzero(piece[1:] != piece[:-1])) for piece in pieces)
            for chain in group:
                labels[chain], moves[chain] = group[0], count
    return ChainLabels(labels, moves)


def identical_chains(blocks: Sequence[Mapping[int, ChainLabels]]) -> dict[int, Twins]:
    """For each fit that has them, group the chains that agree in every block."""
    suspects = (fit for fit in blocks[0] if all(fit in block for block in blocks))
    return {fit: twins for fit in suspects if (twins := _twins([block[fit] for block in blocks]))}


def _twins(blocks: Sequence[ChainLabels]) -> Twins:
    keys = list(zip(*(block.labels for block in blocks), strict=True))
    groups = _groups(range(len(keys)), keys)
    return [
        group for group in groups if sum(b.moves[group[0]] for b in blocks) >= TUNING.telling_moves
    ]


def _pieces(chain: Block) -> Iterable[Block]:
    step = max(2, _VALUES_PER_PIECE // chain.shape[1])
    return (chain[start : start + step] for start in range(0, len(chain), step))


def _fingerprint(chain: Block) -> tuple[int, ...]:
    return tuple(hash(piece.tobytes()) for piece in _pieces(chain))


def _groups(chains: Iterable[int], keys: Iterable[Hashable]) -> list[list[int]]:
    by_key: dict[Hashable, list[int]] = {}
    for chain, key in zip(chains, keys, strict=True):
        by_key.setdefault(key, []).append(chain)
    return [group for group in by_key.values() if len(group) > 1]
