"""Taking over the rows of earlier runs, without overwriting those of another batch."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from mixwell._base.errors import InputError, ReadError
from mixwell.batch._cells import Row
from mixwell.batch._job import Checked
from mixwell.batch._ledger import Ledger
from mixwell.batch._rows import FitRow, VariableRow, pack_rows
from mixwell.batch._tables import read_results, read_rows, read_variables


class Coverage:
    """Sorts the rows of a file that this batch will replace: still here, gone, or not its own."""

    def __init__(self, ledger: Ledger, roots: Sequence[Path]) -> None:
        self._ledger, self._roots = ledger, roots
        self._root_places: set[Path] = set()
        self.gone = 0
        self.first_gone: str | None = None

    def earlier_rows(self, output: Path, row_type: type[Row]) -> Iterator[Row]:
        """Yield the rows of `output`, and refuse it if replacing it would lose someone's work."""
        is_related, stray, previous = False, None, None
        for row in _existing_rows(output, row_type):
            if row.path != previous:
                previous = row.path
                if self._is_found(output, row) or self._is_under_a_root(row.path):
                    is_related = True
                elif os.path.exists(row.path):  # noqa: PTH110
                    raise _another_batch(output, row.path)
                else:
                    stray = stray or row.path
            yield row
        if stray and not is_related:
            raise _another_batch(output, stray)

    def _is_found(self, output: Path, row: FitRow | VariableRow) -> bool:
        if self._ledger.wants(row.fingerprint):
            return True
        paths = [row.path, *row.files[:1]] if isinstance(row, FitRow) else [row.path]
        fit = next(filter(None, map(self._ledger.fit_at, paths)), None)
        if fit and not fit.fingerprint:
            raise InputError(
                f"{output} has a row for {row.path}, which is not in this shard; "
                "give each shard its own file"
            )
        if not fit and isinstance(row, FitRow):
            self.gone, self.first_gone = self.gone + 1, self.first_gone or row.path
        return fit is not None

    def _is_under_a_root(self, path: str) -> bool:
        self._root_places = self._root_places or {p for root in self._roots for p in _places(root)}
        return "\0" not in path and any(
            not self._root_places.isdisjoint([place, *place.parents]) for place in _places(path)
        )


def _places(path: str | Path) -> tuple[Path, Path]:
    return Path(os.path.abspath(path)), Path(os.path.realpath(path))  # noqa: PTH100


def _another_batch(output: Path, path: str) -> InputError:
    return InputError(
        f"{output} has a row for {path}, which is not under these roots; "
        "add its root, or write to another file"
    )


def _existing_rows(output: Path, row_type: type[Row]) -> Iterator[Row]:
    if not output.exists() or (output.is_file() and output.stat().st_size == 0):
        return
    try:
        yield from read_rows(output, row_type)
    except ReadError as error:
        raise InputError(f"{error}. It was left as it is; write to another file") from None


def take_rows(ledger: Ledger, rows: Iterable[FitRow]) -> None:
    take_entries(ledger, map(Checked, rows))


def take_entries(ledger: Ledger, entries: Iterable[Checked]) -> None:
    for row, variables in entries:
        # What made a fit unreadable may have passed: a missing library, a killed process.
        if row.verdict != "unreadable" and ledger.wants(row.fingerprint):
            ledger.put_row(row)
            ledger.put_variables(row.fingerprint, variables, row.variables)


def take_variables(ledger: Ledger, rows: Iterable[VariableRow]) -> None:
    for fingerprint, group in groupby(rows, key=lambda row: row.fingerprint):
        if ledger.wants(fingerprint):
            variables = list(group)
            ledger.put_variables(fingerprint, pack_rows(variables), len(variables))


def take_file(ledger: Ledger, path: Path) -> None:
    """Take the rows of a result file of either kind."""
    try:
        next(read_variables(path), None)
    except ReadError:
        take_rows(ledger, read_results(path))
    else:
        take_variables(ledger, read_variables(path))
