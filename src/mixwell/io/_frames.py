"""pandas and polars data frames."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from mixwell._base.extras import require
from mixwell._base.types import FloatArray
from mixwell._draws.arrays import require_exact
from mixwell._draws.draws import Draws
from mixwell._draws.names import element_names
from mixwell._draws.provenance import Provenance
from mixwell.io._column_store import ragged_column
from mixwell.io._options import Options
from mixwell.io._stores import as_index
from mixwell.io._tables import blaming, from_columns


def from_pandas(frame: Any, options: Options) -> Draws:
    # xarray's `to_pandas` gives a row or a column for each chain.
    if frame.columns.name in ("chain", "draw"):
        frame = frame.unstack().to_frame("x")
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if not {"O", "c"}.isdisjoint(dtype.kind for dtype in frame.dtypes.tolist()):
        with blaming(None):
            frame = _with_scalar_cells(frame.infer_objects())
    dtypes, columns = frame.dtypes.tolist(), [str(name).strip() for name in frame.columns.tolist()]
    kinds = [dtype.kind for dtype in dtypes]
    for position in (position for position, kind in enumerate(kinds) if kind in "iu"):
        require_exact(frame.iloc[:, position].dropna().to_numpy(), columns[position])
    text = {position for position, kind in enumerate(kinds) if kind not in "biuf"}

    def numbers(positions: Sequence[int]) -> FloatArray:
        part = frame.iloc[:, as_index(np.array(positions, np.intp))]
        # Only pandas's own types have a missing value to convert, and looking for it costs a copy.
        is_plain = all(isinstance(dtypes[position], np.dtype) for position in positions)
        return np.asarray(part.to_numpy(np.float64, **({} if is_plain else {"na_value": np.nan}))).T

    def labels(position: int) -> list[object]:
        column = frame.iloc[:, position]
        return list(column.astype(object).where(column.notna(), None))

    provenance = Provenance("data frame")
    singles = [at for at, dtype in enumerate(dtypes) if kinds[at] == "f" and dtype.itemsize == 4]
    return from_columns(columns, text, len(frame), numbers, labels, provenance, options, singles)


def from_polars(frame: Any, options: Options) -> Draws:
    """Read a frame of plain numbers directly, which is quicker, and any other through Arrow."""
    dtypes, names = frame.dtypes, frame.columns
    integers = [position for position, dtype in enumerate(dtypes) if not dtype.is_float()]
    if not all(dtypes[position].is_integer() for position in integers):
        from mixwell.io._arrow import from_table

        return from_table(require("pyarrow", "io", "reading such columns").table(frame), options)
    for position in integers:
        require_exact(frame.to_series(position).drop_nulls().to_numpy(), names[position])

    def numbers(positions: Sequence[int]) -> list[FloatArray]:
        return [frame.to_series(position).to_numpy() for position in positions]

    columns, provenance = [name.strip() for name in names], Provenance("data frame")
    single = sys.modules["polars"].Float32
    singles = [position for position, dtype in enumerate(dtypes) if type(dtype) is single]
    return from_columns(
        columns, (), len(frame), numbers, frame.to_series, provenance, options, singles
    )


def _with_scalar_cells(frame: Any) -> Any:
    """Give each element of a column of arrays, and each part of a complex one, its own column."""
    import pandas as pd

    pieces, done = [], 0
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "Oc" and (parts := _parts_of(frame.iloc[:, position])):
            pieces += [
                frame.iloc[:, done:position],
                pd.DataFrame(parts, frame.index).infer_objects(),
            ]
            done = position + 1
    return pd.concat([*pieces, frame.iloc[:, done:]], axis=1) if pieces else frame


def _parts_of(column: Any) -> dict[str, Any]:
    name, cells = str(column.name).strip(), column.to_numpy()
    if cells.dtype.kind != "c":
        kinds = set(map(type, cells))
        if not any(
            hasattr(kind, "__len__") and not issubclass(kind, str | bytes) for kind in kinds
        ):
            return {}
        try:
            cells = np.array(cells.tolist())
        except ValueError:
            raise ragged_column(name) from None
    if cells.dtype.kind not in "biufc" and cells.ndim == 1:
        return {}
    names = element_names(name, [range(size) for size in cells.shape[1:]])
    parts = dict(zip(names, cells.reshape(len(cells), len(names)).T, strict=True))
    if cells.dtype.kind != "c":
        return parts
    return {
        f"{element}.{part}": getattr(values, part)
        for element, values in parts.items()
        for part in ("real", "imag")
    }
