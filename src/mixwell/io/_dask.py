"""Dask arrays, which are diagnosed block by block wherever Dask runs them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.types import Block, Columns
from mixwell._draws.arrays import chains_first
from mixwell._draws.choices import USUAL_AXES, Choices
from mixwell._draws.draws import Draws
from mixwell._draws.store import ArrayStore, Result, Store
from mixwell._draws.trees import from_arrays
from mixwell.io._options import Options
from mixwell.io._stores import as_index


def from_array(array: Any, choices: Choices) -> Draws:
    if np.isnan(array.shape).any():
        raise InputError("x is a Dask array of unknown size; call x.compute_chunk_sizes() first")
    # An array that takes no memory gets the checks, names and result shape of any other.
    stand_in = from_arrays(
        np.broadcast_to(np.zeros((), np.result_type(array.dtype, np.float32)), array.shape),
        choices,
    )
    chain_axis, draw_axis = (choices.axes or USUAL_AXES) if array.ndim > 1 else (None, 0)
    if chain_axis is None:
        moved = np.moveaxis(array, draw_axis, 0)[np.newaxis]
    else:
        moved = np.moveaxis(array, (chain_axis, draw_axis), (0, 1))
    return Draws(
        store_of([moved]),
        stand_in.name_source,
        provenance=replace(stand_in.provenance, format="Dask array"),
        arrange=stand_in.arrange,
    )


def store_of(arrays: Sequence[Any]) -> Store:
    """Put the variables of (chain, draw, ...) arrays side by side."""
    da = require("dask.array", "cluster", "a Dask array")
    parts = [_by_variable(da.asarray(array)) for array in arrays if array.size]
    if not parts:
        return ArrayStore(np.empty(arrays[0].shape))
    return _DaskStore(da.concatenate(parts, axis=2))


def _by_variable(array: Any) -> Any:
    """Rechunk so that each chunk has all the draws of some variables."""
    limit = Options().block_bytes
    if array.numblocks[:2] != (1, 1):
        array = array.rechunk((-1, -1, *["auto"] * (array.ndim - 2)), block_size_limit=limit)
    return array.reshape(*array.shape[:2], -1, limit=limit)


class _DaskStore(Store):
    def __init__(self, array: Any) -> None:
        self._array, self.shape = array, array.shape

    def blocks(self, columns: Columns) -> Iterator[Block]:
        if len(columns):
            for chunk in _chunks(self._array[:, :, as_index(columns)]):
                yield from _apply(lambda block: block, chunk.compute())

    def map_blocks(self, kernel: Callable[[Block], Result]) -> list[Result]:
        dask = require("dask", "cluster", "a Dask array")
        task = dask.delayed(partial(_apply, kernel), name="mixwell")
        results = dask.compute(*map(task, _chunks(self._array)))
        return [result for chunk in results for result in chunk]

    def subset(self, columns: Columns, draws: slice) -> Store:
        return store_of([self._array[:, draws][:, :, as_index(columns)]])

    def window(self, chains: slice, draws: slice) -> Store:
        return store_of([self._array[chains, draws]])


def _chunks(array: Any) -> list[Any]:
    return list(array.rechunk({0: -1, 1: -1}).to_delayed().ravel())


def _apply(kernel: Callable[[Block], Result], chunk: NDArray[Any]) -> list[Result]:
    return list(ArrayStore(chains_first(chunk, "x")).map_blocks(kernel))
