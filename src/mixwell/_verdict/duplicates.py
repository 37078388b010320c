"""Finding chains that repeat one another, a block of variables at a time."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import Block
from mixwell._verdict.tuning import TUNING

_VALUES_PER_PIECE = 1 << 17


class ChainLabels(NamedTuple):
    """Chains with equal `labels` have the same second half, with `moves` changes of value."""

    labels: list[int]
    moves: list[int]


def label_chains(block: Block) -> ChainLabels:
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


def identical_chains(blocks: Sequence[ChainLabels]) -> list[list[int]]:
    """Group the chains that agree in every block."""
    if any(len(set(block.labels)) == len(block.labels) for block in blocks):
        return []
    keys = list(zip(*(block.labels for block in blocks), strict=True))
    groups = _groups(range(len(keys)), keys)
    return [
        group for group in groups if sum(b.moves[group[0]] for b in blocks) >= TUNING.telling_moves
    ]


def twins_by_fit(block: Block, fits: int) -> NDArray[np.bool_]:
    """Mark the fits that have identical chains, where `block` holds their variables in turn."""
    by_fit = block.reshape(*block.shape[:2], fits, -1)
    last = by_fit[:, -1].astype(np.float64).view(np.uint64).sum(axis=-1)
    has_twins = np.asarray((np.diff(np.sort(last, axis=0), axis=0) == 0).any(axis=0))
    for fit in np.flatnonzero(has_twins):
        has_twins[fit] = bool(identical_chains([label_chains(by_fit[:, :, fit])]))
    return has_twins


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
