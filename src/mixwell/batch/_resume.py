"""Taking over the rows of earlier runs, without overwriting those of another batch."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from mixwell._base.errors import InputError, ReadError
from mixwell.batch._archive import Archive
from mixwell.batch._cells import Row
from mixwell.batch._fits import Fit, Shard
from mixwell.batch._job import Checked
from mixwell.batch._ledger import Ledger
from mixwell.batch._rows import FitRow, VariableRow, pack_rows
from mixwell.batch._tables import read_results, read_rows, read_variables


class Roots:
    """Tells whether a path lies under some roots, neither of which need exist."""

    def __init__(self, roots: Iterable[str]) -> None:
        self._places = {place for root in roots for place in _places(root)}

    def hold(self, path: str) -> bool:
        return "\0" not in path and any(
            not self._places.isdisjoint([place, *place.parents]) for place in _places(path)
        )


def _places(path: str) -> tuple[Path, Path]:
    return Path(os.path.abspath(path)), Path(os.path.realpath(path))  # noqa: PTH100


def purged_roots(roots: Sequence[str], paths: Iterable[str]) -> set[str]:
    """Give the roots that do not exist, and yet have one of `paths` at or below them."""
    missing = {_places(root)[0]: root for root in roots if not os.path.lexists(root)}
    found: set[str] = set()
    for path in paths if missing else ():
        place = Path(os.path.abspath(path))  # noqa: PTH100
        found.update(missing.pop(each) for each in [place, *place.parents] if each in missing)
        if not missing:
            break
    return found


def existing_rows(output: Path, row_type: type[Row]) -> Iterator[Row]:
    if not output.exists() or (output.is_file() and output.stat().st_size == 0):
        return
    try:
        yield from read_rows(output, row_type)
    except ReadError as error:
        raise InputError(f"{error}. It was left as it is; write to another file") from None


def holds_variables(path: Path) -> bool:
    try:
        next(read_variables(path), None)
    except ReadError:
        return False
    return True


class Intake:
    """Hands the rows of this batch's files, its journal and other results to the archive."""

    def __init__(self, ledger: Ledger, archive: Archive, roots: Roots, shard: Shard) -> None:
        self._ledger, self._archive, self._roots, self._shard = ledger, archive, roots, shard

    def take_other(self, path: Path) -> None:
        """Take what concerns this batch from a result file of either kind."""
        if holds_variables(path):
            deque(self._put_variables(read_variables(path)), maxlen=0)
            return
        for row in read_results(path):
            if self._is_wanted(row) or (self._is_in_shard(row) and self._roots.hold(row.path)):
                self._archive.offer(row, path.stat().st_mtime)

    def take_output(self, output: Path) -> None:
        saved = output.stat().st_mtime if output.exists() else 0
        for row in self._own_rows(output, FitRow):
            self._archive.offer(row, saved)

    def take_journal(self, entries: Iterable[Checked]) -> None:
        for row, variables, _ in entries:
            if self._is_wanted(row) or (
                self._is_in_shard(row) and (self._roots.hold(row.path) or not _is_there(row))
            ):
                self._archive.offer(row, time.time())
                self._ledger.put_variables(row.fingerprint, variables, row.variables)

    def take_variables(self, output: Path) -> None:
        for first in self._put_variables(self._own_rows(output, VariableRow)):
            if not self._is_wanted(first):
                self._archive.offer_variables(first.path, first.fingerprint)

    def _put_variables(self, rows: Iterable[VariableRow]) -> Iterator[VariableRow]:
        """Yield the first row of each fit."""
        for fingerprint, group in groupby(rows, key=lambda row: row.fingerprint):
            variables = list(group)
            if len(variables) > self._ledger.count_variables(fingerprint):
                self._ledger.put_variables(fingerprint, pack_rows(variables), len(variables))
            yield variables[0]

    def _own_rows(self, output: Path, row_type: type[Row]) -> Iterator[Row]:
        """Yield the rows of `output`, and refuse it if it is the work of another batch."""
        is_related, stray, previous = False, None, None
        for row in existing_rows(output, row_type):
            if row.path != previous:
                previous = row.path
                if self._belongs(output, row):
                    is_related = True
                elif _is_there(row):
                    raise _another_batch(output, row.path)
                else:
                    stray = stray or row.path
            yield row
        if stray and not is_related:
            raise _another_batch(output, stray)

    def _belongs(self, output: Path, row: FitRow | VariableRow) -> bool:
        is_fit = isinstance(row, FitRow)
        if self._is_wanted(row) or (not is_fit and self._archive.holds(row.fingerprint)):
            return True
        fits = self._ledger.fits_at([row.path, *getattr(row, "files", ())[:1]])
        if fits and not fits[0].fingerprint and not self._is_in_shard(row):
            raise InputError(
                f"{output} has a row for {row.path}, which is not in this shard; "
                "give each shard its own file"
            )
        return bool(fits) or self._roots.hold(row.path)

    def _is_wanted(self, row: FitRow | VariableRow) -> bool:
        return self._ledger.place_of(row.fingerprint) is not None

    def _is_in_shard(self, row: FitRow | VariableRow) -> bool:
        return self._shard.holds(Fit(row.path, ()))


def _is_there(row: FitRow | VariableRow) -> bool:
    return any(map(os.path.exists, getattr(row, "files", ()) or [row.path]))


def _another_batch(output: Path, path: str) -> InputError:
    return InputError(
        f"{output} has a row for {path}, which is not under these roots; "
        "add its root, or write to another file"
    )
