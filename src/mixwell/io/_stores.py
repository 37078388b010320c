"""Stores that put a block of variables together only when it is asked for."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from mixwell._base.types import Block, Columns, Flags, FloatArray
from mixwell._draws.store import Store, new_block


class LazyStore(Store):
    """Hands out blocks of at most `block_bytes`, or of one variable if that is larger."""

    def __init__(self, shape: tuple[int, int, int], block_bytes: int) -> None:
        self.shape, self.block_bytes = shape, block_bytes
        self.block_width = max(1, block_bytes // max(1, 8 * shape[0] * shape[1]))

    def blocks(self, columns: Columns) -> Iterator[Block]:
        for start in range(0, len(columns), self.block_width):
            yield self.load(columns[start : start + self.block_width])

    @abstractmethod
    def load(self, columns: Columns) -> Block:
        """Return the variables at `columns` as one block."""

    def new_block(self, width: int) -> FloatArray:
        return new_block(*self.shape[:2], width)


class WideningStore(LazyStore):
    """Puts variables together as float64, and hands out as float32 those that were."""

    def blocks(self, columns: Columns) -> Iterator[Block]:
        for start in range(0, len(columns), self.block_width):
            block, is_single = self.widened(columns[start : start + self.block_width])
            if not is_single.any():
                yield block
                continue
            ends = [0, *(np.flatnonzero(np.diff(is_single)) + 1), len(is_single)]
            for first, stop in pairwise(ends):
                part = block[:, :, first:stop]
                yield part.astype(np.float32) if is_single[first] else part

    def load(self, columns: Columns) -> Block:
        return self.widened(columns)[0]

    @abstractmethod
    def widened(self, columns: Columns) -> tuple[Block, Flags]:
        """Return the variables at `columns` as one block, and which of them were float32."""


class StackedStore(WideningStore):
    """The chains of several stores, cut to the shortest.

    `orders[i][j]` is the column of part `i` that holds variable `j`.
    """

    def __init__(self, parts: Sequence[Store], orders: Sequence[Columns], block_bytes: int) -> None:
        chains, draws = sum(part.shape[0] for part in parts), min(part.shape[1] for part in parts)
        super().__init__((chains, draws, len(orders[0])), block_bytes)
        self._parts, self._orders = parts, orders

    def widened(self, columns: Columns) -> tuple[Block, Flags]:
        out, chain = self.new_block(len(columns)), 0
        is_single = np.ones(len(columns), bool)
        for part, order in zip(self._parts, self._orders, strict=True):
            is_single &= copy_columns(part, order[columns], out[chain : chain + part.shape[0]])
            chain += part.shape[0]
        return out, is_single


class PickedRows(WideningStore):
    """Rows of a table, which is a store of one chain, arranged by a (chain, draw) index."""

    def __init__(self, table: Store, rows: Columns, block_bytes: int) -> None:
        super().__init__((rows.shape[0], rows.shape[1], table.shape[2]), block_bytes)
        self._table, self._rows = table, rows

    def widened(self, columns: Columns) -> tuple[Block, Flags]:
        out, done = self.new_block(len(columns)), 0
        is_single = np.zeros(len(columns), bool)
        for block in self._table.blocks(columns):
            out[:, :, done : done + block.shape[2]] = block[0][self._rows]
            is_single[done : done + block.shape[2]] = block.dtype == np.float32
            done += block.shape[2]
        return out, is_single

    def window(self, chains: slice, draws: slice) -> Store:
        return PickedRows(self._table, self._rows[chains, draws], self.block_bytes)


class ReorderedStore(Store):
    """The chains and draws of a store that are at these positions."""

    def __init__(self, whole: Store, chains: Columns, draws: Columns) -> None:
        self.shape = (len(chains), len(draws), whole.shape[2])
        self._whole, self._rows = whole, np.ix_(chains, draws)

    def blocks(self, columns: Columns) -> Iterator[Block]:
        return (block[self._rows] for block in self._whole.blocks(columns))


class ContinuedStore(WideningStore):
    """The draws of one store, followed by those of another."""

    def __init__(self, first: Store, second: Store, block_bytes: int) -> None:
        chains, draws, variables = first.shape
        super().__init__((chains, draws + second.shape[1], variables), block_bytes)
        self._first, self._second = first, second

    def widened(self, columns: Columns) -> tuple[Block, Flags]:
        out, seam = self.new_block(len(columns)), self._first.shape[1]
        is_single = copy_columns(self._first, columns, out[:, :seam])
        copy_columns(self._second, columns, out[:, seam:])
        return out, is_single


def copy_columns(store: Store, columns: Columns, out: FloatArray) -> Flags:
    """Fill `out` with the first draws of the variables at `columns`, which may be in any order.

    Return which of them were float32.
    """
    places, done, is_single = np.argsort(columns), 0, np.zeros(len(columns), bool)
    for block in store.blocks(columns[places]):
        target = as_index(places[done : done + block.shape[2]])
        out[:, :, target], is_single[target] = block[:, : out.shape[1]], block.dtype == np.float32
        done += block.shape[2]
    return is_single


def as_index(positions: Columns) -> slice | Columns:
    """Turn consecutive positions into a slice, which NumPy follows without a copy."""
    if len(positions) and (np.diff(positions) == 1).all():
        return slice(positions[0], positions[-1] + 1)
    return positions


def column_arrays(store: Store, start: int, stop: int) -> list[FloatArray]:
    """Return each of a range of variables as a (chain, draw) array."""
    blocks = store.blocks(np.arange(start, stop)) if start < stop else ()
    return [np.array(column, np.float64) for block in blocks for column in block.transpose(2, 0, 1)]
