"""The fits that one run has found, and their rows."""

import os
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from functools import lru_cache

from mixwell._base.system import is_link, with_slashes
from mixwell.batch._fits import Fit, digest
from mixwell.batch._rows import FitRow
from mixwell.batch._scratch import as_key

_TABLES = """
CREATE TABLE fits (
    place INTEGER PRIMARY KEY, path, first_file, others, fingerprint, fit,
    UNIQUE (first_file, others)
);
CREATE INDEX by_path ON fits (path);
CREATE INDEX by_fingerprint ON fits (fingerprint);
CREATE TABLE files (file, place, PRIMARY KEY (file, place)) WITHOUT ROWID;
CREATE TABLE rows (fingerprint PRIMARY KEY, variable_count, signature, row);
CREATE INDEX by_signature ON rows (signature);
CREATE TABLE variables (fingerprint PRIMARY KEY, variable_count, packed);
"""
_PENDING = """
FROM fits LEFT JOIN rows USING (fingerprint) LEFT JOIN variables USING (fingerprint)
WHERE fits.fingerprint IS NOT NULL
AND (row IS NULL OR (? AND variables.variable_count IS NOT rows.variable_count))
"""


class Ledger:
    """Fits stay in the order of their `place`. Those of other shards have no fingerprint."""

    def __init__(self, database: sqlite3.Connection, per_variable: bool) -> None:
        self._run, self._per_variable = database.execute, per_variable
        self._real_parent = lru_cache(maxsize=16)(os.path.realpath)
        self._real_folder = lru_cache(maxsize=16)(self._resolved)
        database.executescript(_TABLES)

    def add(self, fit: Fit) -> bool:
        """Add a fit, unless another root or a link has already led to it."""
        first, *others = fit.files or [fit.path]
        identity = self.location(first), digest([file.rpartition("/")[2] for file in others])
        values = self.location(fit.path), *identity, fit.fingerprint or None, pickle.dumps(fit)
        query = "INSERT OR IGNORE INTO fits VALUES (?, ?, ?, ?, ?, ?)"
        if not self._run(query, (fit.place, *values)).rowcount:
            return False
        for file in [identity[0], *map(self.location, others)]:
            self._run("INSERT OR IGNORE INTO files VALUES (?, ?)", (file, fit.place))
        return True

    def set_aside(self, fit: Fit) -> None:
        self._run("DELETE FROM fits WHERE place = ?", [fit.place])

    def is_set_aside(self, file: str) -> bool:
        query = "SELECT 1 FROM files WHERE file = ? AND place NOT IN (SELECT place FROM fits)"
        return bool(self._run(query, [self.location(file)]).fetchone())

    def next_place(self) -> int:
        return int(self._run("SELECT coalesce(max(place), 0) + 1 FROM files").fetchone()[0])

    def place_of(self, fingerprint: str | None) -> int | None:
        found = self._run("SELECT place FROM fits WHERE fingerprint = ?", [fingerprint]).fetchone()
        return found[0] if found else None

    def fits_at(self, paths: Iterable[str]) -> list[Fit]:
        """Give the fits that have one of these as their name or among their files."""
        query = """
            SELECT place, fit FROM fits WHERE path = :at
            UNION ALL SELECT place, fit FROM files JOIN fits USING (place) WHERE file = :at"""
        found: dict[int, bytes] = {}
        for path in paths:
            found.update(self._run(query, {"at": self.location(path)}))
        return list(map(pickle.loads, found.values()))

    def has_fit_under(self, folder: str) -> bool:
        query = "SELECT 1 FROM fits WHERE first_file BETWEEN ? AND ?"
        return bool(self._run(query, span_below(self.location(folder))).fetchone())

    def fits(self) -> Iterator[Fit]:
        """Yield those of every shard."""
        return (pickle.loads(fit) for (fit,) in self._run("SELECT fit FROM fits ORDER BY place"))

    def count(self) -> int:
        return int(self._run("SELECT count(fingerprint) FROM fits").fetchone()[0])

    def put_row(self, row: FitRow) -> None:
        values = row.fingerprint, row.variables, _signature(row), pickle.dumps(row)
        self._run("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)", values)

    def has_verdict(self, fingerprint: str | None = None) -> bool:
        """Tell whether this fit, or by default any fit, has been judged."""
        query = "SELECT 1 FROM fits JOIN rows USING (fingerprint) WHERE variable_count IS NOT NULL"
        if fingerprint is None:
            return bool(self._run(query).fetchone())
        return bool(self._run(f"{query} AND fingerprint = ?", [fingerprint]).fetchone())

    def has_same_draws(self, row: FitRow) -> bool:
        """Tell whether the fit of an earlier row has been found under another name."""
        query = "SELECT 1 FROM rows JOIN fits USING (fingerprint) WHERE signature = ?"
        return bool(self._run(query, [_signature(row)]).fetchone())

    def put_variables(self, fingerprint: str | None, packed: str | None, count: int | None) -> None:
        if packed and self._per_variable:
            values = fingerprint, count, packed
            self._run("INSERT OR REPLACE INTO variables VALUES (?, ?, ?)", values)

    def count_variables(self, fingerprint: str | None) -> int:
        query = "SELECT coalesce(max(variable_count), 0) FROM variables WHERE fingerprint = ?"
        return int(self._run(query, [fingerprint]).fetchone()[0])

    def variables_of(self, fingerprint: str | None) -> str | None:
        query = "SELECT packed FROM variables WHERE fingerprint = ?"
        found = self._run(query, [fingerprint]).fetchone()
        return found[0] if found else None

    def count_pending(self) -> int:
        return int(self._run(f"SELECT count(*) {_PENDING}", [self._per_variable]).fetchone()[0])

    def pending(self) -> Iterator[Fit]:
        """Yield the fits that still need a check. Rows may be put meanwhile."""
        query = f"SELECT fits.rowid, fit {_PENDING} AND fits.rowid > ? ORDER BY fits.rowid LIMIT 64"
        last = 0
        while page := self._run(query, [self._per_variable, last]).fetchall():
            last = page[-1][0]
            yield from (pickle.loads(fit) for _, fit in page)

    def rows(self) -> Iterator[tuple[int, FitRow]]:
        """Yield each row with its place."""
        query = "SELECT place, row FROM fits CROSS JOIN rows USING (fingerprint) ORDER BY place"
        return ((place, pickle.loads(row)) for place, row in self._run(query))

    def location(self, path: str) -> bytes:
        """Resolve links to folders only. Files of separate fits may be links into one store."""
        is_folder = os.path.isdir(path)  # noqa: PTH112
        folder, name = (path, "") if is_folder else os.path.split(path.rstrip("/"))
        real = os.path.normcase(os.path.join(self._real_folder(folder), name))  # noqa: PTH118
        return as_key(with_slashes(real).rstrip("/"))

    def _resolved(self, folder: str) -> str:
        if "\0" in folder:
            return folder
        # Resolving asks about every folder above, which neighbouring fits share.
        parent, own = os.path.split(folder)
        is_plain = own not in ("", ".", "..") and not is_link(folder)
        real = os.path.join(self._real_parent(parent), own)  # noqa: PTH118
        return real if is_plain else os.path.realpath(folder)


def span_below(location: bytes) -> tuple[bytes, bytes]:
    """Give the bounds between which the locations within a folder sort."""
    return location + b"/", location + b"/\xff"


def _signature(row: FitRow) -> str | None:
    """What stays the same when a fit is moved."""
    if row.modified is None or row.min_ess_bulk is None:
        return None
    return f"{row.modified} {row.size} {row.min_ess_bulk:.9g}"
