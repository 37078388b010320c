"""The values of a table that is stored by column, and views of its rows as chains."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.text import shorten
from mixwell._base.types import Block, Columns, Flags, FloatArray
from mixwell._draws.store import Store
from mixwell.io._stores import PickedRows, WideningStore

Numbers: TypeAlias = Callable[[Sequence[int]], Sequence[FloatArray] | FloatArray]
"""Fetches the columns at some positions, each on its own or as a (column, row) array."""


class Cells:
    """A column that is not typed as numbers, though its cells may spell them."""

    def __init__(self, cells: Iterable[object]) -> None:
        seen: dict[str, int] = {}
        texts = ("" if cell is None else str(cell).strip() for cell in cells)
        self.codes = np.array([seen.setdefault(text, len(seen)) for text in texts], float)
        self.labels = list(seen)
        self._values = [
            _core.parse_number(label.encode(errors="replace") or b"nan") for label in self.labels
        ]
        self._a_number = next(
            (value for value in self._values if value is not None and not math.isnan(value)), None
        )

    @property
    def are_numbers(self) -> bool:
        return self._a_number is not None and None not in self._values

    @property
    def numbers(self) -> FloatArray:
        return np.array(self._values, float)[self.codes.astype(np.intp)]

    def check_no_numbers(self, column: str) -> None:
        if self._a_number is not None:
            text = shorten(self.labels[self._values.index(None)], 40)
            raise InputError(mixed_column(column, f"{self._a_number:g}", f"text such as '{text}'"))


def mixed_column(column: str, number: str, text: str) -> str:
    return (
        f"{shorten(column, 40) or 'a column without a name'} holds the number {number}, but also "
        f"{text}; write a missing value as NA, or remove the column"
    )


def ragged_column(column: str) -> InputError:
    return InputError(
        f"the lists in the column {shorten(column, 40)} differ in length or are missing; "
        "give each draw the same shape, or remove the column"
    )


class ColumnStore(WideningStore):
    """The columns at the positions in `order`, as one chain.

    `decoded` ones were text, and `singles` float32.
    """

    def __init__(
        self,
        row_count: int,
        order: Sequence[int],
        numbers: Numbers,
        decoded: Mapping[int, FloatArray],
        block_bytes: int,
        singles: Collection[int],
    ) -> None:
        super().__init__((1, row_count, len(order)), block_bytes)
        self._order, self._numbers, self._decoded = np.array(order), numbers, decoded
        self._singles = frozenset(singles)

    def widened(self, columns: Columns) -> tuple[Block, Flags]:
        positions = self._order[columns].tolist()
        fetched = self._numbers([each for each in positions if each not in self._decoded])
        if len(fetched) < len(positions):
            typed = iter(fetched)
            fetched = [
                self._decoded[each] if each in self._decoded else next(typed) for each in positions
            ]
        is_single = np.fromiter(map(self._singles.__contains__, positions), bool, len(positions))
        return np.asarray(fetched, np.float64).T[np.newaxis], is_single


def arranged(table: Store, rows: Columns, block_bytes: int) -> Store:
    """Arrange the rows of a table by a (chain, draw) index, without a copy if they are in order."""
    if rows.size == table.shape[1]:
        for is_interleaved, index in ((False, rows), (True, rows.T)):
            if np.array_equal(index.ravel(), np.arange(rows.size)):
                return _Folded(table, len(rows), is_interleaved)
    return PickedRows(table, rows, block_bytes)


class _Folded(Store):
    """A table whose chains follow each other, or take turns row by row."""

    def __init__(self, table: Store, chains: int, is_interleaved: bool) -> None:
        self._table, self._is_interleaved = table, is_interleaved
        self.shape = (chains, table.shape[1] // chains, table.shape[2])

    def blocks(self, columns: Columns) -> Iterator[Block]:
        return map(self._fold, self._table.blocks(columns))

    def _fold(self, block: Block) -> Block:
        chains, draws, _ = self.shape
        if self._is_interleaved:
            return block.reshape(draws, chains, -1).transpose(1, 0, 2)
        return block.reshape(chains, draws, -1)
