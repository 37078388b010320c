"""Values that arrive row by row but are wanted column by column, in memory or on disk."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np

from mixwell._base.errors import WriteError
from mixwell._base.system import SCRATCH_VARIABLE, read_at, scratch_folder, write_at
from mixwell._base.types import Block, Columns, FloatArray
from mixwell._draws.store import Store
from mixwell.io._stores import LazyStore, as_index

_PIECE_BYTES = 1 << 20


class Scratch:
    """A temporary file without a name, so that nothing is left behind even by a killed process."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._size = 0
        self._lock = threading.Lock()

    def save(self, rows: Block) -> "SavedRows":
        """Write a (row, column) array column by column."""
        with self._lock:
            start, self._size = self._size, self._size + 8 * rows.size
        step = max(1, _PIECE_BYTES // (8 * len(rows)))
        for first in range(0, rows.shape[1], step):
            piece = np.ascontiguousarray(rows[:, first : first + step].T, np.float64)
            self.write(start + 8 * len(rows) * first, piece.data.cast("B"))
        return SavedRows(self, start, len(rows))

    def write(self, offset: int, rest: memoryview) -> None:
        try:
            while rest:
                written = write_at(self._descriptor(), rest, offset)
                rest, offset = rest[written:], offset + written
        except OSError as error:
            raise WriteError(
                f"the fit is larger than the memory budget, and {scratch_folder()} cannot take the "
                f"rest: {error.strerror}. "
                f"Raise the budget, or set {SCRATCH_VARIABLE} to a folder with room"
            ) from error

    def read(self, offset: int, size: int) -> bytes:
        return read_at(self._descriptor(), size, offset)

    def load(self, offset: int, count: int) -> FloatArray:
        return np.frombuffer(self.read(offset, 8 * count))

    def _descriptor(self) -> int:
        # Reading takes no lock, which a forked child could inherit while it is held.
        return (self._file or self._create()).fileno()

    def _create(self) -> IO[bytes]:
        import tempfile

        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=scratch_folder(), buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            return self._file


@dataclass(frozen=True)
class SavedRows:
    scratch: Scratch
    offset: int
    count: int

    def __len__(self) -> int:
        return self.count

    def columns(self, wanted: Columns) -> FloatArray:
        """Read these columns, and few of those between them."""
        gap = max(1, _PIECE_BYTES // (8 * self.count * len(wanted)))
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > gap) + 1)
        pieces = [self._span(run[0], run[-1] + 1)[as_index(run - run[0])] for run in runs]
        return (pieces[0] if len(pieces) == 1 else np.concatenate(pieces)).T

    def _span(self, start: int, stop: int) -> FloatArray:
        values = self.scratch.load(
            self.offset + 8 * self.count * start, self.count * (stop - start)
        )
        return values.reshape(-1, self.count)


class Tile(NamedTuple):
    """Consecutive draws of one chain, for the variables at `columns`, or for all."""

    chain: int
    first_draw: int
    rows: FloatArray | SavedRows
    columns: Columns | None = None


class TiledStore(LazyStore):
    """Tiles that cover `shape`. Draws beyond it are ignored."""

    def __init__(
        self, shape: tuple[int, int, int], tiles: Sequence[Tile], block_bytes: int
    ) -> None:
        super().__init__(shape, block_bytes)
        self._tiles = [tile for tile in tiles if tile.first_draw < shape[1]]

    def window(self, chains: slice, draws: slice) -> Store:
        kept, rows = range(self.shape[0])[chains], range(self.shape[1])[draws]
        tiles = [
            tile._replace(chain=tile.chain - kept.start)
            for tile in self._tiles
            if tile.chain in kept and tile.first_draw + len(tile.rows) > rows.start
        ]
        head = TiledStore((len(kept), rows.stop, self.shape[2]), tiles, self.block_bytes)
        return head.subset(np.arange(self.shape[2]), draws) if rows.start else head

    def load(self, columns: Columns) -> Block:
        out = self.new_block(len(columns))
        everywhere = as_index(columns)
        for tile in self._tiles:
            target = out[tile.chain, tile.first_draw : tile.first_draw + len(tile.rows)]
            if not isinstance(tile.rows, SavedRows):
                target[:] = tile.rows[: len(target), everywhere]
            elif tile.columns is None:
                target[:] = tile.rows.columns(columns)[: len(target)]
            elif tile.columns[0] <= columns[-1] and columns[0] <= tile.columns[-1]:
                places = np.searchsorted(tile.columns, columns).clip(max=len(tile.columns) - 1)
                if len(held := np.flatnonzero(tile.columns[places] == columns)):
                    target[:, as_index(held)] = tile.rows.columns(places[held])[: len(target)]
        return out
