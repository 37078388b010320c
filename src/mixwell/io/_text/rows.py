"""A growing table of parsed rows."""

from collections.abc import Sequence

import numpy as np

from mixwell._base.types import FloatArray
from mixwell._draws.store import ArrayStore, Store
from mixwell.io._tiles import SavedRows, Scratch, Tile, TiledStore

_FIRST_SLAB_BYTES = 256 << 10
_MAX_SLAB_BYTES = 16 << 20


class Rows:
    """Rows in slabs, which go to `scratch` once those in memory take `resident_bytes`.

    Rows are written to `first_slab` for as long as it has room.
    """

    def __init__(
        self,
        width: int,
        resident_bytes: float = np.inf,
        scratch: Scratch | None = None,
        first_slab: FloatArray | None = None,
    ) -> None:
        self.width = width
        self._resident_bytes, self._scratch = resident_bytes, scratch or Scratch()
        self._first_slab = first_slab
        self.clear()

    def clear(self) -> None:
        first = self._first_slab
        self._slabs: list[FloatArray | SavedRows] = []
        self._slab = self._new_slab(_FIRST_SLAB_BYTES) if first is None else first
        self._filled = self.count = 0

    def room(self) -> FloatArray:
        """Return the rows to be written next. There may be none: then call `grow`."""
        return self._slab[self._filled :]

    def advance(self, count: int) -> None:
        self._filled += count
        self.count += count

    def grow(self) -> None:
        self._slabs.append(self._slab if self._is_resident() else self._scratch.save(self._slab))
        # The old slab is not reused: draws taken from a growing file may still be looking at it.
        self._slab = self._new_slab(min(2 * self._slab.nbytes, _MAX_SLAB_BYTES))
        self._filled = 0

    def close(self) -> None:
        """Give up the room that is left. No more rows may be added."""
        if self._filled and not self._is_resident():
            self._slabs.append(self._scratch.save(self._slab[: self._filled]))
            self._slab, self._filled = np.empty((0, self.width)), 0

    def as_array(self) -> FloatArray | None:
        """Return the rows if they are all in the first slab."""
        return None if self._slabs else self._slab[: self._filled]

    def drain(self) -> FloatArray:
        """Return all the rows, which must be in memory, and let go of them."""
        slabs = [slab for slab in self._slabs if not isinstance(slab, SavedRows)]
        rows = np.concatenate([*slabs, self._slab[: self._filled]])
        self.clear()
        return rows

    def tiles(self, chain: int) -> list[Tile]:
        tiles, first = [], 0
        for slab in (*self._slabs, self._slab[: self._filled]):
            tiles.append(Tile(chain, first, slab))
            first += len(slab)
        return tiles

    def _is_resident(self) -> bool:
        return 8 * self.width * self.count <= self._resident_bytes

    def _rows_in(self, size: int) -> int:
        return max(1, int(min(size, self._resident_bytes / 4)) // (8 * self.width))

    def _new_slab(self, size: int) -> FloatArray:
        return np.empty((self._rows_in(size), self.width))


def padded_store(
    chains: Sequence[Rows], block_bytes: int, array: FloatArray | None = None
) -> Store:
    """Stack chains to the length of the longest, leaving the padding unwritten.

    `array`, if any, holds their first slabs.
    """
    count = max(rows.count for rows in chains)
    slabs = [rows.as_array() for rows in chains]
    if array is not None and all(slab is not None for slab in slabs):
        return ArrayStore(array[:, :count])
    if len(slabs) == 1 and slabs[0] is not None:
        return ArrayStore(slabs[0][np.newaxis])
    tiles = [tile for chain, rows in enumerate(chains) for tile in rows.tiles(chain)]
    return TiledStore((len(chains), count, chains[0].width), tiles, block_bytes)
