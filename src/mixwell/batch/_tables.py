"""Reading and writing the result files of a batch."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from mixwell._base.errors import MissingExtraError, ReadError
from mixwell._base.files import PathLike, replacing
from mixwell.batch._cells import COLUMNS, Row, as_row
from mixwell.batch._formats import FORMATS, Format
from mixwell.batch._rows import FitRow, VariableRow
from mixwell.io._streams import system_error

_CSV_STARTS = tuple(",".join([*COLUMNS[row]][:4]).encode() for row in (FitRow, VariableRow))


def read_results(path: PathLike) -> Iterator[FitRow]:
    """Yield the rows of a batch's result file, one for each fit.

    Parameters
    ----------
    path : path
        A `.jsonl`, `.csv` or `.parquet` file.

    Yields
    ------
    FitRow

    Raises
    ------
    ReadError
        On reaching anything that `mixwell batch` did not write, or that has another schema number.

    Examples
    --------
    >>> folder = mixwell.example("eight_schools")
    >>> totals = mixwell.batch.check_fits(folder, out="results.jsonl")
    >>> [(row.verdict, row.chains) for row in mixwell.batch.read_results("results.jsonl")]
    [('pass', 4)]
    """
    return read_rows(path, FitRow)


def read_variables(path: PathLike) -> Iterator[VariableRow]:
    """Yield the rows of a batch's per-variable file, one for each variable of each fit.

    Parameters
    ----------
    path : path
        A `.jsonl`, `.csv` or `.parquet` file that was named in `per_variable`.

    Yields
    ------
    VariableRow

    Raises
    ------
    ReadError
        On reaching anything that `mixwell batch` did not write, or that has another schema number.

    Examples
    --------
    >>> folder = mixwell.example("eight_schools")
    >>> totals = mixwell.batch.check_fits(folder, out="fits.csv", per_variable="variables.csv")
    >>> [row.variable for row in mixwell.batch.read_variables("variables.csv")][:3]
    ['lp__', 'mu', 'tau']
    """
    return read_rows(path, VariableRow)


def read_rows(path: PathLike, row_type: type[Row]) -> Iterator[Row]:
    file, line = Path(path), None
    try:
        if file.exists() and not file.is_file():
            raise ValueError("it is not a regular file")
        for line, cells in format_of(file).read(file, COLUMNS[row_type]):  # noqa: B007
            yield as_row(row_type, cells)
    except OSError as error:
        raise system_error(str(path), error) from None
    except UnicodeError:
        raise ReadError(path, "it is not UTF-8 text") from None
    except (ValueError, csv.Error) as error:
        raise ReadError(path, str(error), line) from None


def write_rows(path: Path, row_type: type[Row], rows: Iterable[Row]) -> None:
    with replacing(path) as temporary:
        format_of(path).write(temporary, COLUMNS[row_type], rows)


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise ValueError("the name of a result file ends in .jsonl, .csv or .parquet")
    return FORMATS[path.suffix.lower()]


def is_result_file(path: PathLike) -> bool:
    """Tell from its start whether `mixwell batch` wrote this file, per fit or per variable."""
    file = Path(path)
    try:
        if file.suffix.lower() not in FORMATS or not file.is_file():
            return False
        if file.suffix.lower() == ".csv":
            with file.open("rb", buffering=0) as stream:
                return stream.read(64).removeprefix(b"\xef\xbb\xbf").startswith(_CSV_STARTS)
        for _, cells in format_of(file).read(file, COLUMNS[FitRow]):
            return isinstance(cells, dict) and {"path", "fingerprint", "schema"} <= cells.keys()
    except (OSError, ValueError, MissingExtraError):
        return False
    return file.suffix.lower() == ".parquet"
