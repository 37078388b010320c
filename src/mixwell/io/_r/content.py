"""The unpacked bytes of an R file, and a store that takes draws from them as they are wanted."""

import bz2
import lzma
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mixwell._base.types import Block, Columns, FloatArray
from mixwell._draws.store import Store
from mixwell.io._formats import R
from mixwell.io._limits import check_expansion
from mixwell.io._options import Options
from mixwell.io._source import Source
from mixwell.io._stores import LazyStore
from mixwell.io._streams import library_errors, open_stream
from mixwell.io._tiles import Scratch

DOUBLE = np.dtype(">f8")
# A piece stays in the processor's cache while it is worked on.
PIECE_BYTES = 1 << 20
_OTHER_OPENERS: dict[bytes, Callable[[str], Any]] = {b"BZ": bz2.open, b"\xfd7": lzma.open}


class Content:
    """Bytes in memory, or in a temporary file once they are more than a block.

    A fit is often the lesser part of its file, beside warm-up, shuffled copies and other objects,
    and only the end of the file says which part.
    """

    def __init__(self, source: Source, options: Options) -> None:
        self.size, self._source, self._room = 0, source, options.block_bytes
        self._held: bytearray | Scratch = bytearray()
        for piece in _pieces(source.path):
            self.append(piece)

    def check_room(self, size: int) -> None:
        check_expansion(self._source.path, self._source.size, self.size + size)

    def append(self, piece: memoryview) -> int:
        """Add bytes at the end, and return where they start."""
        self.check_room(len(piece))
        start, self.size = self.size, self.size + len(piece)
        if isinstance(held := self._held, bytearray) and self.size > self._room:
            self._held = Scratch()
            self._held.write(0, memoryview(held))
        if isinstance(self._held, bytearray):
            self._held += piece
        else:
            self._held.write(start, piece)
        return start

    def append_numbers(self, values: FloatArray) -> int:
        """Add numbers as R writes doubles, and return where they start."""
        return self.append(values.astype(DOUBLE, order="C").ravel().view(np.uint8).data)

    def read(self, start: int, size: int) -> bytes:
        if isinstance(self._held, bytearray):
            return bytes(memoryview(self._held)[start : start + size])
        # One system call gives at most 2 GB.
        most, stop = 1 << 30, start + size
        return b"".join(
            self._held.read(at, min(most, stop - at)) for at in range(start, stop, most)
        )


def _pieces(path: str) -> Iterator[memoryview]:
    buffer = np.empty(PIECE_BYTES, np.uint8).data
    with open_stream(path) as stream:
        head = stream.read(2)
        if (opener := _OTHER_OPENERS.get(head)) is None:
            yield memoryview(head)
            while size := stream.read_into(buffer):
                yield buffer[:size]
            return
    with library_errors(path, R), opener(path) as file:
        while size := file.readinto(buffer):
            yield buffer[:size]


class ContentStore(LazyStore):
    """Runs of `draws` doubles, which begin at `starts[variable, chain]`."""

    def __init__(self, content: Content, starts: Columns, draws: int, block_bytes: int) -> None:
        super().__init__((starts.shape[1], draws, len(starts)), block_bytes)
        self._content, self._starts = content, starts

    def window(self, chains: slice, draws: slice) -> Store:
        rows = range(self.shape[1])[draws]
        starts = self._starts[:, chains] + DOUBLE.itemsize * rows.start
        return ContentStore(self._content, starts, len(rows), self.block_bytes)

    def load(self, columns: Columns) -> Block:
        starts, (chains, draws, _) = self._starts[columns].ravel(), self.shape
        out = np.empty((len(starts), draws))
        order = np.argsort(starts)
        cuts = np.flatnonzero(np.diff(starts[order] // PIECE_BYTES)) + 1
        for runs in np.split(order, cuts) if len(order) else ():
            offsets = starts[runs] - starts[runs[0]]
            piece = self._content.read(starts[runs[0]], offsets[-1] + DOUBLE.itemsize * draws)
            # Row i of this view is the run that begins at byte i.
            view = np.ndarray((offsets[-1] + 1, draws), DOUBLE, piece, strides=(1, DOUBLE.itemsize))
            out[runs] = view[offsets]
        return out.reshape(len(columns), chains, draws).transpose(1, 2, 0)
