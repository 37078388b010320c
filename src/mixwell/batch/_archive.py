"""Stored rows whose fits have changed or gone. Each is kept until a new verdict replaces it."""

import heapq
import os
import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path, PurePath
from typing import Any

from mixwell._base.strict_json import dumps
from mixwell._base.text import counted, shorten
from mixwell.batch._attempts import last_written, unstamped
from mixwell.batch._fits import Fit
from mixwell.batch._ledger import Ledger, span_below
from mixwell.batch._rows import FitRow, VariableRow, unpack_rows
from mixwell.io._file_names import suffix_of

# `file` is the first of its files. `successor` is the fingerprint of the fit that now has them.
_TABLES = """
CREATE TABLE stored (
    id INTEGER PRIMARY KEY, file, has_verdict, fingerprint, place, saved, successor, is_kept, row,
    UNIQUE (file, has_verdict)
);
CREATE INDEX stored_by_fingerprint ON stored (fingerprint);
CREATE TABLE lone_variables (path PRIMARY KEY, fingerprint, name);
"""


class Archive:
    """`options` are this run's, as a row records them. `ignore` and `prune` are the user's."""

    def __init__(
        self,
        database: sqlite3.Connection,
        ledger: Ledger,
        options: Mapping[str, Any],
        ignore: Sequence[str],
        prune: bool,
    ) -> None:
        self._run, self._ledger = database.execute, ledger
        self._options, self._ignore, self._prune = options, ignore, prune
        self._last_place = 0
        self._rejudged = Counter[str]()
        self._dropped: dict[str, tuple[int, str]] = {}
        self.knows_options = self.knows_truth = False
        """Whether a stored verdict shows that this run's options, or its truth, can be met."""
        self.has_lost_fits = False
        database.executescript(_TABLES)

    def offer(self, row: FitRow, saved: float) -> None:
        """Take a row from a file that was written at `saved`. It displaces an earlier one."""
        has_verdict = row.verdict != "unreadable"
        if has_verdict and row.options is not None:
            self.knows_options |= row.options == self._options
            self.knows_truth |= row.options.get("truth") == self._options.get("truth")
        if (place := self._ledger.place_of(row.fingerprint)) is not None:
            self._last_place = place
            # What made a fit unreadable may have passed: a missing library, a killed process.
            if has_verdict:
                self._ledger.put_row(replace(row, archived=False) if row.archived else row)
                return
        key = self._ledger.location(row.files[0] if row.files else row.path), has_verdict
        query = "SELECT row FROM stored WHERE file = ? AND has_verdict = ?"
        for (pickled,) in self._run(query, key).fetchall():
            # A batch that was stopped for its wrong options must not have the last word.
            earlier = pickle.loads(pickled)
            if earlier.modified == row.modified and earlier.options == self._options != row.options:
                return
        values = *key, row.fingerprint, self._last_place, saved, pickle.dumps(row)
        self._run("INSERT OR REPLACE INTO stored VALUES (NULL, ?, ?, ?, ?, ?, NULL, 1, ?)", values)

    def holds(self, fingerprint: str | None) -> bool:
        query = "SELECT 1 FROM stored WHERE fingerprint = ?"
        return bool(self._run(query, [fingerprint]).fetchone())

    def offer_variables(self, path: str, fingerprint: str | None) -> None:
        """Note variables that have no row, and may be all that is left of their fit."""
        if not (self._prune or self.holds(fingerprint)):
            values = self._ledger.location(path), fingerprint, pickle.dumps(path)
            self._run("INSERT OR REPLACE INTO lone_variables VALUES (?, ?, ?)", values)

    def has_row_at(self, path: str) -> bool:
        """Tell whether a kept row is for this fit, or for one within this folder."""
        location = self._ledger.location(path)
        query = "SELECT 1 FROM stored WHERE is_kept AND (file = ? OR file BETWEEN ? AND ?)"
        return bool(self._run(query, [location, *span_below(location)]).fetchone())

    def is_empty(self) -> bool:
        return not self._run("SELECT 1 FROM stored WHERE is_kept").fetchone()

    def settle(self) -> None:
        """Find what has become of each row's fit. What a purge has left of one is not judged."""
        reached = 0
        for number, place, saved, row in self._stored():
            fits = self._ledger.fits_at([row.path, *row.files])
            reached = fits[0].place if fits else max(place, reached)
            self._run("UPDATE stored SET place = ? WHERE id = ?", [reached, number])
            if not self._prune and self._has_lost_files(row, fits):
                # Folders above that are now without draws look like runs that left no fit.
                fits += [fit for fit in self._ledger.fits_at(_parents(row.path)) if fit.problem]
                for fit in fits:
                    if self._is_remnant(fit, row, row.modified or saved):
                        self._ledger.set_aside(fit)
        for number, _, _, row in self._stored():
            fits = self._successors(number, row)
            values = fits[0].fingerprint if fits else None, self._is_kept(row, fits), number
            self._run("UPDATE stored SET successor = ?, is_kept = ? WHERE id = ?", values)

    def _successors(self, number: int, row: FitRow) -> list[Fit]:
        fits = self._ledger.fits_at([row.path, *row.files])
        if not fits or row.verdict == "unreadable" or fits[0].problem:
            return fits
        if sharing := self._ledger.fits_at(row.files or [row.path]):
            return sharing
        # Other files have taken its folder. Unless they are a second attempt, they are another fit.
        if _namesake(fits[0].files) != _namesake(row.files):
            renamed = pickle.dumps(replace(row, path=row.files[0]))
            self._run("UPDATE stored SET row = ? WHERE id = ?", [renamed, number])
        return []

    def _stored(self) -> Iterator[tuple[int, int, float, FitRow]]:
        """Yield a page at a time, so that the table may change meanwhile."""
        query = "SELECT id, place, saved, row FROM stored WHERE id > ? ORDER BY id LIMIT 64"
        last = 0
        while page := self._run(query, [last]).fetchall():
            last = page[-1][0]
            yield from ((*cells, pickle.loads(row)) for *cells, row in page)

    def _has_lost_files(self, row: FitRow, fits: Sequence[Fit]) -> bool:
        if row.verdict == "unreadable":
            return bool(row.files) and not any(map(os.path.exists, row.files))
        truth = self._options.get("truth")
        has_same_truth = row.calibration and (row.options or self._options).get("truth") == truth
        truths = [fit.truth for fit in fits if fit.truth and has_same_truth]
        if not all(map(os.path.exists, [*row.files, *truths])):
            return True
        # A Zarr store is a folder, whose missing chunks would read as numbers.
        return any(map(os.path.isdir, row.files)) and last_written(row.files)[1] < (row.size or 0)

    def _is_remnant(self, fit: Fit, row: FitRow, written: float) -> bool:
        kinds = set(map(suffix_of, row.files))
        alike = tuple(file for file in fit.files if suffix_of(file) in kinds)
        if (last_written(alike)[0] or 0) > written:
            return False
        locate = self._ledger.location
        return bool(fit.problem) or set(map(locate, fit.files)) <= set(map(locate, row.files))

    def _is_kept(self, row: FitRow, successors: Sequence[Fit]) -> bool:
        has_verdict = row.verdict != "unreadable"
        if successors:
            is_ours = bool(successors[0].fingerprint)
            if has_verdict and is_ours and not self._ledger.has_verdict(successors[0].fingerprint):
                self._rejudged[_change(row.options, self._options)] += 1
            return has_verdict and is_ours and not self._prune
        is_there = all(map(os.path.exists, row.files))
        if not has_verdict and is_there:
            # A crashed run must not vanish among the remains of its purged neighbours.
            return any(map(self._ledger.is_set_aside, row.files[:1]))
        if (is_there or not has_verdict) and self._is_ignored(row):
            return self._drop(row, "that --ignore leaves out")
        self.has_lost_fits |= not (is_there or self._prune)
        return self._drop(row, "whose fit is gone") if self._prune else True

    def _is_ignored(self, row: FitRow) -> bool:
        paths = [*row.files[:1], row.path, *_parents(row.path)]
        return any(PurePath(path).match(glob) for path in paths for glob in self._ignore)

    def _drop(self, row: FitRow, why: str) -> bool:
        count, first = self._dropped.get(why, (0, row.path))
        self._dropped[why] = count + 1, first
        return False

    def warnings(self) -> Iterator[str]:
        """Say which stored verdicts this run is about to replace under other options."""
        for change, count in self._rejudged.items():
            if change:
                yield f"{counted(count, 'stored fit')} will be judged again: {change}."

    def notes(self) -> Iterator[str]:
        for why, (count, first) in self._dropped.items():
            yield f"Dropped {counted(count, 'earlier row')} {why}, starting with {first}."

    def rows(self) -> Iterator[FitRow]:
        """Yield the rows of the ledger, with the archived ones where they used to stand."""
        merged = heapq.merge(self._kept(), self._ledger.rows(), key=itemgetter(0))
        return map(itemgetter(1), merged)

    def _kept(self) -> Iterator[tuple[float, FitRow]]:
        query = "SELECT place, successor, row FROM stored WHERE is_kept ORDER BY place, id"
        for place, successor, pickled in self._run(query):
            if successor and self._ledger.has_verdict(successor):
                continue
            row = pickle.loads(pickled)
            if not self._ledger.has_same_draws(row):
                # A verdict comes before the row that says its fit is now unreadable.
                yield place + (0 if successor else 0.5), _archived(row)

    def variables(self) -> Iterator[VariableRow]:
        locate = self._ledger.location
        for row in self.rows():
            if row.variables and (packed := self._ledger.variables_of(row.fingerprint)):
                self._run("DELETE FROM lone_variables WHERE path = ?", [locate(row.path)])
                yield from unpack_rows(packed, row.path, row.fingerprint)
        for fingerprint, name in self._run("SELECT fingerprint, name FROM lone_variables"):
            fits = self._ledger.fits_at([path := pickle.loads(name)])
            if not any(self._ledger.has_verdict(fit.fingerprint) for fit in fits):
                packed = self._ledger.variables_of(fingerprint) or "[]"
                yield from unpack_rows(packed, path, fingerprint)


def _parents(path: str) -> list[str]:
    return [folder.as_posix() for folder in Path(path).parents]


def _namesake(files: Sequence[str]) -> str:
    return unstamped(Path(files[0]).name)


def _archived(row: FitRow) -> FitRow:
    version = row.version
    if row.options is None and row.verdict != "unreadable":
        # The first two releases recorded no version, and only the second a next step.
        version = "0.2.0" if row.next_step else "0.1.0"
    return replace(row, archived=True, version=version)


def _change(then: Mapping[str, Any] | None, now: Mapping[str, Any]) -> str:
    if then is None:
        return "an earlier version did not record their options, so these may differ"

    def shown(options: Mapping[str, Any], name: str) -> str:
        return shorten(dumps(options[name]), 60) if name in options else "the default"

    return "; ".join(
        f"--{name.replace('_', '-')} was {shown(then, name)}, and is now {shown(now, name)}"
        for name in {**then, **now}
        if then.get(name) != now.get(name)
    )
