"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import math
import mmap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.text import shorten
from mixwell._draws.arrays import check_axes
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell.io import _labelled
from mixwell.io._combine import combine
from mixwell.io._discovery import CHAIN_IN_NAME
from mixwell.io._formats import NPY
from mixwell.io._options import Options
from mixwell.io._sliced import Box, Sliceable, in_memory
from mixwell.io._source import Source
from mixwell.io._streams import library_errors
from mixwell.io._tables import blaming
from mixwell.io._variables import SAMPLE_DIMS, Variable


def read(sources: Sequence[Source], options: Options) -> Draws:
    """Read one file of (chain, draw, ...) arrays, or one of (draw, ...) arrays per chain."""
    per_chain = len(sources) > 1 or bool(CHAIN_IN_NAME.search(Path(sources[0].path).name))
    share = options.share(len(sources))
    return combine([_read_file(source, per_chain, share) for source in sources], options)


def _read_file(source: Source, per_chain: bool, options: Options) -> Draws:
    with library_errors(source.path, f"{source.format} of plain numbers"):
        if source.format == NPY:
            arrays = {"x": _mapped(source, options.block_bytes)}
        else:
            with np.load(source.path, allow_pickle=False) as archive:
                arrays = {name: in_memory(archive[name]) for name in archive.files}
    with blaming(source.path):
        variables = {
            name: _as_variable(name, array, None if per_chain else options.axes)
            for name, array in arrays.items()
        }
    provenance = Provenance(source.format, (source.path,), warmup_unmarked=True, has_bare_axes=True)
    draws = _labelled.from_file(_labelled.Fit(variables), provenance, options)
    # A file has no way to state its axes, and transposed draws look well mixed.
    if draws.n_chains > draws.n_draws and options.axes == (0, 1):
        return draws.with_notes(
            f"{source.path} was read as (chain, draw, ...), which gives more chains than draws."
        )
    return draws


def _as_variable(name: str, array: Sliceable, axes: tuple[int, int] | None) -> Variable:
    """Name an array's dimensions. Without `axes` it holds one chain."""
    dims = [f"axis {axis}" for axis in range(len(array.shape))]
    if axes and len(dims) > 1:
        check_axes(array.shape, shorten(name, 40), *axes)
        dims[axes[0]], dims[axes[1]] = SAMPLE_DIMS
    elif dims:
        dims[0] = "draw"
    return Variable(array, tuple(dims))


def _mapped(source: Source, window_bytes: int) -> Sliceable:
    """Copy from the file a window at a time, since mapped pages count as the job's memory."""
    whole: Any = np.lib.format.open_memmap(source.path, mode="r")
    mapping, whole = whole.base, np.asarray(whole)
    slowest_axes = sorted(range(whole.ndim), key=lambda axis: -whole.strides[axis])[:2]

    def read(box: Box) -> NDArray[Any]:
        part = np.asarray(whole[box])
        out = np.empty_like(part)
        for window in _windows(part.shape, slowest_axes, whole.strides, window_bytes):
            out[window] = part[window]
            mapping.madvise(mmap.MADV_DONTNEED)
        return out

    return Sliceable(whole.shape, whole.dtype, read)


def _windows(
    shape: Sequence[int], axes: Sequence[int], strides: Sequence[int], size: int
) -> list[Box]:
    windows = [(slice(None),) * len(shape)]
    for axis in axes if math.prod(shape) else ():
        step = max(1, size // strides[axis])
        windows = [
            (*window[:axis], slice(start, start + step), *window[axis + 1 :])
            for window in windows
            for start in range(0, shape[axis], step)
        ]
    return windows
