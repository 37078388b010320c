"""Writing the table of a study as CSV, Parquet, Markdown or LaTeX."""

import csv
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from mixwell._base.errors import InputError, WriteError
from mixwell._base.files import Paths, as_paths, replacing
from mixwell._base.text import printable, spreadsheet_text
from mixwell.batch._conditions import NUMBER
from mixwell.batch._formats import parquet_module
from mixwell.batch._study import Study

_START_BYTES = 1 << 12


def study_paths(study: Paths, others: Sequence[Path]) -> list[Path]:
    """Refuse, before any work, a file that cannot or must not be replaced."""
    paths = list(map(Path, as_paths(study, "study")))
    for path in paths:
        if path.suffix.lower() not in _WRITERS:
            raise InputError(f"study is '{path}'; end its name in .csv, .parquet, .md or .tex")
        if path.suffix.lower() == ".parquet":
            parquet_module()
        if not path.resolve().parent.is_dir():
            raise WriteError(f"{path}: cannot write: its folder does not exist")
        is_taken = os.path.realpath(path) in map(os.path.realpath, others)
        if is_taken or (path.exists() and path.stat().st_size and not is_study_file(path)):
            raise InputError(f"{path} is not the table of a study; write to another file")
    return paths


def is_study_file(path: Path) -> bool:
    """Tell by the columns that every such table has."""
    try:
        if path.suffix.lower() == ".parquet":
            return "pass_rate_se" in parquet_module().read_schema(path).names
        with path.open("rb") as file:
            first, *rest = file.read(_START_BYTES).split(b"\n")
    except (OSError, ValueError):
        return False
    if first.startswith(rb"\begin{tabular}"):
        first = b"".join(rest[:2]).replace(b"\\", b"")
    return b"fits" in first and (b"pass_rate" in first or b"empirical_se" in first)


def write_study(study: Study, path: Path) -> None:
    with replacing(path) as temporary:
        _WRITERS[path.suffix.lower()](study, temporary)


def _write_csv(study: Study, path: Path) -> None:
    columns = study.columns()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(map(_csv_cell, row) for row in zip(*columns.values(), strict=True))


def _csv_cell(cell: object) -> object:
    # A condition such as -0.5 is no formula, and must still read as a number.
    return spreadsheet_text(cell) if isinstance(cell, str) and not NUMBER.fullmatch(cell) else cell


def _write_parquet(study: Study, path: Path) -> None:
    import pyarrow as pa

    arrays = {}
    for name, cells in study.columns().items():
        array = pa.array([printable(cell) if isinstance(cell, str) else cell for cell in cells])
        if pa.types.is_null(array.type):
            array = array.cast(pa.string() if name == "variable" else pa.float64())
        arrays[name] = array
    parquet_module().write_table(pa.table(arrays), path)


_WRITERS: dict[str, Callable[[Study, Path], object]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".md": lambda study, path: path.write_text(f"{study.to_markdown()}\n", "utf-8"),
    ".tex": lambda study, path: path.write_text(f"{study.to_latex()}\n", "utf-8"),
}
