"""Where a fit's values live, and how kernels get at them a block of variables at a time."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import Block, Columns

Result = TypeVar("Result")

_COPY_BYTES = 8 << 20
# Gathered arrays stay in the processor's cache until a kernel has read them.
_GATHERED_BYTES = 2 << 20
# A part under this size costs less to copy than to give a kernel call of its own.
_SMALL_PART_BYTES = 256 << 10


class Store(ABC):
    """The values of a fit. A subclass says how to get blocks, and need not hold them all."""

    shape: tuple[int, int, int]
    """Chains, draws per chain and scalar variables."""

    @abstractmethod
    def blocks(self, columns: Columns) -> Iterator[Block]:
        """Yield the variables at `columns`, in order. A block stays valid after the next.

        Variables that their source holds as float32 come so, since it bears on which are constant.
        """

    def map_blocks(self, kernel: Callable[[Block], Result]) -> Iterable[Result]:
        """Apply `kernel` to blocks that cover every variable, in order, as results are taken."""
        return map(kernel, self.blocks(np.arange(self.shape[2])))

    def copy_to(self, out: Block) -> None:
        """Write every variable into an array of this shape."""
        start = 0
        for block in self.blocks(np.arange(self.shape[2])):
            out[:, :, start : start + block.shape[2]] = block
            start += block.shape[2]

    def subset(self, columns: Columns, draws: slice) -> "Store":
        """Keep some variables and a range of draws, without copying."""
        return _Subset(self, columns, slice(None), draws)

    def window(self, chains: slice, draws: slice) -> "Store":
        """Keep a range of chains and a range of draws, without copying."""
        return _Subset(self, np.arange(self.shape[2]), chains, draws)

    def window_shape(self, chains: slice, draws: slice) -> tuple[int, int, int]:
        return len(range(self.shape[0])[chains]), len(range(self.shape[1])[draws]), self.shape[2]


class ArrayStore(Store):
    """A (chain, draw, ...) array. It is copied only where kernels cannot read it, and in pieces."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.shape = (array.shape[0], array.shape[1], math.prod(array.shape[2:]))
        self.is_single = array.dtype.type is np.float32
        can_reshape = array.ndim < 4 or _variable_axes_merge(array)
        self._array = array.reshape(self.shape) if can_reshape else array

    def blocks(self, columns: Columns) -> Iterator[Block]:
        array = self._array
        is_native = array.dtype in (np.float32, np.float64)
        if is_native and array.ndim == 3 and _is_range(columns):
            yield array[:, :, columns[0] : columns[-1] + 1]
            return
        width = max(1, _COPY_BYTES // (8 * self.shape[0] * self.shape[1]))
        for start in range(0, len(columns), width):
            position = np.unravel_index(columns[start : start + width], array.shape[2:])
            piece = array[np.s_[:, :] + position]
            yield piece.astype(np.float32 if self.is_single else np.float64, copy=False)

    def copy_to(self, out: Block) -> None:
        out[...] = self.flat()

    def flat(self) -> NDArray[Any]:
        """Return the values as (chain, draw, variable), which may take a copy."""
        return self._array if self._array.ndim == 3 else self._array.reshape(self.shape)

    def window(self, chains: slice, draws: slice) -> "ArrayStore":
        return ArrayStore(self._array[chains, draws])


class JoinedStore(Store):
    """The variables of several stores with the same chains and draws, side by side."""

    def __init__(self, parts: Sequence[Store]) -> None:
        self._parts = _gathered(parts)
        self._starts = np.cumsum([0, *(part.shape[2] for part in self._parts)])
        self.shape = (*parts[0].shape[:2], int(self._starts[-1]))

    def blocks(self, columns: Columns) -> Iterator[Block]:
        cuts = np.searchsorted(columns, self._starts)
        for index, part in enumerate(self._parts):
            if cuts[index] < cuts[index + 1]:
                yield from part.blocks(columns[cuts[index] : cuts[index + 1]] - self._starts[index])

    def window(self, chains: slice, draws: slice) -> Store:
        return JoinedStore([part.window(chains, draws) for part in self._parts])


def _gathered(parts: Sequence[Store]) -> list[Store]:
    """Put runs of small arrays together, so that a kernel sees many variables in one call."""
    variable_bytes = max(1, 8 * parts[0].shape[0] * parts[0].shape[1])
    runs: list[list[Any]] = []
    room, was_single = 0, False
    for part in parts:
        size = variable_bytes * part.shape[2]
        is_small = isinstance(part, ArrayStore) and size <= _SMALL_PART_BYTES
        is_single = isinstance(part, ArrayStore) and part.is_single
        if not is_small or size >= room or is_single != was_single:
            runs.append([])
            room = _GATHERED_BYTES if is_small else 0
        runs[-1].append(part)
        room, was_single = room - size, is_single
    return [run[0] if len(run) == 1 else _Gathered(run) for run in runs]


class _Gathered(Store):
    def __init__(self, parts: Sequence[ArrayStore]) -> None:
        self._parts = parts
        self._starts = list(accumulate((part.shape[2] for part in parts), initial=0))
        self.shape = (*parts[0].shape[:2], self._starts[-1])

    def blocks(self, columns: Columns) -> Iterator[Block]:
        if len(columns) == 0:
            return
        first = bisect_right(self._starts, columns[0]) - 1
        stop = bisect_right(self._starts, columns[-1])
        offset = self._starts[first]
        dtype = np.float32 if self._parts[0].is_single else np.float64
        out = new_block(*self.shape[:2], self._starts[stop] - offset, dtype)
        arrays = [part.flat() for part in self._parts[first:stop]]
        np.concatenate(arrays, axis=2, out=out, casting="unsafe")
        yield out if out.shape[2] == len(columns) else out[:, :, columns - offset]

    def window(self, chains: slice, draws: slice) -> Store:
        return _Gathered([part.window(chains, draws) for part in self._parts])


def new_block(chains: int, draws: int, variables: int, dtype: type = np.float64) -> NDArray[Any]:
    """Allocate a block in which each variable is contiguous, as kernels like best."""
    return np.empty((variables, chains, draws), dtype).transpose(1, 2, 0)


class _Subset(Store):
    def __init__(self, whole: Store, columns: Columns, chains: slice, draws: slice) -> None:
        self._whole, self._columns, self._rows = whole, columns, (chains, draws)
        self.shape = (*whole.window_shape(chains, draws)[:2], len(columns))

    def blocks(self, columns: Columns) -> Iterator[Block]:
        return map(self._cut, self._whole.blocks(self._columns[columns]))

    def window(self, chains: slice, draws: slice) -> Store:
        if self.shape[:2] != self._whole.shape[:2]:
            return super().window(chains, draws)
        return self._whole.window(chains, draws).subset(self._columns, slice(None))

    def _cut(self, block: Block) -> Block:
        return block[self._rows]


def _is_range(columns: Columns) -> bool:
    return len(columns) > 0 and columns[-1] - columns[0] == len(columns) - 1


def _variable_axes_merge(array: NDArray[Any]) -> bool:
    """Tell whether one stride steps through all variables, so that a reshape makes no copy."""
    axes = [axis for axis in zip(array.shape[2:], array.strides[2:], strict=True) if axis[0] > 1]
    return all(outer[1] == inner[0] * inner[1] for outer, inner in pairwise(axes))
