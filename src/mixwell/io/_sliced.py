"""Arrays on disk that are read a slice at a time: HDF5, Zarr and .npy."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product, repeat
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._base.cached import cached_property
from mixwell._base.types import Block, Columns
from mixwell._draws.store import ArrayStore, Store
from mixwell.io._stores import as_index
from mixwell.io._tiles import Scratch, Tile, TiledStore

Box: TypeAlias = tuple[slice, ...]

# Copying through a scratch file costs about as much as unpacking each chunk this many times.
_MAX_READS_PER_CHUNK = 2


@dataclass(slots=True)
class Sliceable:
    """An array that is not in memory. `chunks` is the shape of the pieces it is compressed in."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Box], NDArray[Any]]
    chunks: tuple[int, ...] | None = None

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def load(self) -> NDArray[Any]:
        return self.read(tuple(map(slice, repeat(0), self.shape)))

    def transpose(self, order: Sequence[int | None]) -> "Sliceable":
        """Reorder the axes. None adds an axis of length 1."""
        axes = [axis for axis in order if axis is not None]
        added = [place for place, axis in enumerate(order) if axis is None]

        def read(box: Box) -> NDArray[Any]:
            stored = tuple(box[order.index(axis)] for axis in range(len(axes)))
            return np.expand_dims(self.read(stored).transpose(axes), added)

        def arranged(sizes: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(1 if axis is None else sizes[axis] for axis in order)

        return Sliceable(
            arranged(self.shape), self.dtype, read, self.chunks and arranged(self.chunks)
        )


def in_memory(array: NDArray[Any]) -> Sliceable:
    return Sliceable(array.shape, array.dtype, array.__getitem__)


def store_of(array: Sliceable, block_bytes: int | None) -> Store:
    """Wrap a (chain, draw, ...) array. It is loaded now if `block_bytes` is None."""
    if block_bytes is None or 0 in array.shape:
        return ArrayStore(array.load())
    if len(array.shape) == 2:
        array = array.transpose([0, 1, None])
    return _SlicedStore(array, block_bytes)


class _SlicedStore(Store):
    def __init__(self, array: Sliceable, block_bytes: int) -> None:
        self.shape = (array.shape[0], array.shape[1], math.prod(array.shape[2:]))
        self._array, self._block_bytes = array, block_bytes
        self._chunks = list(map(min, array.chunks or [1] * len(array.shape), array.shape))
        self._extent = self._block_extent()
        self._dtype = np.float32 if array.dtype.type is np.float32 else np.float64

    def blocks(self, columns: Columns) -> Iterator[Block]:
        if self._reads_per_chunk() > _MAX_READS_PER_CHUNK:
            for block in self._transposed.blocks(columns):
                yield block.astype(self._dtype, copy=False)
            return
        start, done = 0, 0
        for box in _boxes(self._array.shape, self._extent):
            stop = start + math.prod(part.stop - part.start for part in box[2:])
            wanted = columns[done : np.searchsorted(columns, stop)] - start
            if len(wanted):
                yield self._read(box)[:, :, as_index(wanted)]
            start, done = stop, done + len(wanted)

    def _read(self, box: Box) -> Block:
        values: Block = self._array.read(box).astype(self._dtype, copy=False)
        return values.reshape(*values.shape[:2], -1)

    def _block_extent(self) -> list[int]:
        """Choose a box of all draws whose variables are consecutive, and that fits in a block."""
        extent = list(self._array.shape)
        room = max(1, self._block_bytes // (8 * extent[0] * extent[1]))
        for axis in reversed(range(2, len(extent))):
            if room < extent[axis]:
                extent[axis] = room - room % self._chunks[axis] or room
            room = max(1, room // self._array.shape[axis])
        return extent

    def _reads_per_chunk(self) -> int:
        pairs = zip(self._chunks, self._extent, strict=True)
        return math.prod(math.ceil(chunk / extent) for chunk, extent in pairs)

    @cached_property
    def _transposed(self) -> Store:
        """Unpack each chunk once, into a scratch file that is laid out by variable."""
        shape, extent = self._array.shape, list(self._chunks)
        for axis in (1, *reversed(range(2, len(shape)))):
            factor = max(1, self._block_bytes // (8 * math.prod(extent)))
            extent[axis] = min(extent[axis] * factor, shape[axis])
        scratch, tiles = Scratch(), []
        for variables in _boxes(shape[2:], extent[2:]):
            columns = np.ravel_multi_index(tuple(np.ogrid[variables]), shape[2:]).ravel()
            for chains, draws in _boxes(shape[:2], extent[:2]):
                saved = map(scratch.save, self._read((chains, draws, *variables)))
                tiles += [
                    Tile(chain, draws.start, rows, columns)
                    for chain, rows in enumerate(saved, chains.start)
                ]
        return TiledStore(self.shape, tiles, self._block_bytes)


def _boxes(shape: Sequence[int], extent: Sequence[int]) -> Iterator[Box]:
    """Cover `shape` in C order."""
    return product(
        *(
            [slice(start, min(start + step, size)) for start in range(0, size, step)]
            for size, step in zip(shape, extent, strict=True)
        )
    )
