"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.system import release_pages
from mixwell._base.text import shorten
from mixwell._draws.arrays import check_axes, has_too_many_chains
from mixwell._draws.choices import ROWS_ARE_DRAWS, USUAL_AXES, Axes
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell.io import _labelled
from mixwell.io._archives import members
from mixwell.io._combine import combine
from mixwell.io._file_names import parse_name
from mixwell.io._formats import NPY
from mixwell.io._options import Options
from mixwell.io._sliced import Box, Sliceable, in_memory
from mixwell.io._source import Source
from mixwell.io._streams import library_errors
from mixwell.io._tables import blaming
from mixwell.io._variables import SAMPLE_DIMS, Variable


def read(sources: Sequence[Source], options: Options) -> Draws:
    """Read one file of (chain, draw, ...) arrays, or one of (draw, ...) arrays per chain."""
    per_chain = len(sources) > 1 or parse_name(Path(sources[0].path).name).is_chain
    axes = options.choices.axes or (ROWS_ARE_DRAWS if per_chain else None)
    share = options.share(len(sources))
    return combine([_read_file(source, axes, share) for source in sources], options)


def holds_one_chain(source: Source) -> bool:
    """Tell from its largest array's header whether a file is too long to start with its chains."""
    with library_errors(source.path, f"{source.format} of plain numbers"), ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(Path(source.path).open("rb"))
        if source.format != NPY:
            archive = zipfile.ZipFile(file)
            file = archive.open(max(members(archive), key=lambda member: member.file_size))
        is_old = np.lib.format.read_magic(file) == (1, 0)
        shape = getattr(np.lib.format, f"read_array_header_{1 if is_old else 2}_0")(file)[0]
    return len(shape) < 2 or has_too_many_chains(*shape[:2])


def _read_file(source: Source, axes: Axes | None, options: Options) -> Draws:
    with library_errors(source.path, f"{source.format} of plain numbers"):
        if source.format == NPY:
            arrays = {"x": _mapped(source, options.block_bytes)}
        else:
            with np.load(source.path, allow_pickle=False) as archive:
                arrays = {name: in_memory(archive[name]) for name in archive.files}
    with blaming(source.path):
        variables = {
            name: _as_variable(name, array, axes or USUAL_AXES) for name, array in arrays.items()
        }
    provenance = Provenance(
        source.format,
        (source.path,),
        warmup_unmarked=True,
        has_bare_axes=True,
        guessed_dims=0 if axes else max(len(array.shape) for array in arrays.values()),
    )
    return _labelled.from_file(_labelled.Fit(variables), provenance, options)


def _as_variable(name: str, array: Sliceable, axes: Axes) -> Variable:
    dims = [f"axis {axis}" for axis in range(len(array.shape))]
    if len(dims) > 1:
        check_axes(array.shape, shorten(name, 40), *axes)
        for axis, dim in zip(axes, SAMPLE_DIMS, strict=True):
            if axis is not None:
                dims[axis] = dim
    return Variable(array, ("draw",) if len(dims) == 1 else tuple(dims))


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
            release_pages(mapping)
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
