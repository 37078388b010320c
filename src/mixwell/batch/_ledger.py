"""The fits of one run and their rows, in a scratch database, so that memory does not grow."""

import os
import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import lru_cache

from mixwell._base.errors import WriteError
from mixwell.batch._fits import Fit, digest
from mixwell.batch._rows import FitRow, VariableRow, unpack_rows

_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -512;
CREATE TABLE fits (
    place INTEGER PRIMARY KEY, path, first_file, others, fingerprint, fit,
    UNIQUE (first_file, others)
);
CREATE INDEX by_path ON fits (path);
CREATE INDEX by_fingerprint ON fits (fingerprint);
CREATE TABLE rows (fingerprint PRIMARY KEY, variable_count, row);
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
        database.executescript(_TABLES)

    def add(self, fit: Fit) -> bool:
        """Add a fit, unless another root or a link has already led to it."""
        first, *others = fit.files or [fit.path]
        identity = self._location(first), digest([file.rpartition("/")[2] for file in others])
        values = self._location(fit.path), *identity, fit.fingerprint or None, pickle.dumps(fit)
        query = "INSERT OR IGNORE INTO fits VALUES (?, ?, ?, ?, ?, ?)"
        return self._run(query, (fit.place, *values)).rowcount > 0

    def wants(self, fingerprint: str | None) -> bool:
        return bool(self._run("SELECT 1 FROM fits WHERE fingerprint = ?", [fingerprint]).fetchone())

    def fit_at(self, path: str) -> Fit | None:
        query = "SELECT fit FROM fits WHERE path = ? OR first_file = ?"
        found = self._run(query, [self._location(path)] * 2).fetchone()
        return pickle.loads(found[0]) if found else None

    def put_row(self, row: FitRow) -> None:
        values = row.fingerprint, row.variables, pickle.dumps(row)
        self._run("INSERT OR REPLACE INTO rows VALUES (?, ?, ?)", values)

    def put_variables(self, fingerprint: str | None, packed: str | None, count: int | None) -> None:
        if packed and self._per_variable:
            values = fingerprint, count, packed
            self._run("INSERT OR REPLACE INTO variables VALUES (?, ?, ?)", values)

    def count_pending(self) -> int:
        return int(self._run(f"SELECT count(*) {_PENDING}", [self._per_variable]).fetchone()[0])

    def pending(self) -> Iterator[Fit]:
        """Yield the fits that still need a check. Rows may be put meanwhile."""
        query = f"SELECT fits.rowid, fit {_PENDING} AND fits.rowid > ? ORDER BY fits.rowid LIMIT 64"
        last = 0
        while page := self._run(query, [self._per_variable, last]).fetchall():
            last = page[-1][0]
            yield from (pickle.loads(fit) for _, fit in page)

    def rows(self) -> Iterator[FitRow]:
        query = "SELECT fit, row FROM fits CROSS JOIN rows USING (fingerprint) ORDER BY fits.rowid"
        for fit, row in (map(pickle.loads, pair) for pair in self._run(query)):
            # A row that came from CSV has lost the control characters of its path.
            is_exact = (row.path, row.files) == (fit.path, fit.files)
            yield row if is_exact else replace(row, path=fit.path, files=fit.files)

    def variables(self) -> Iterator[VariableRow]:
        query = "SELECT packed FROM variables WHERE fingerprint = ? AND variable_count = ?"
        for row in self.rows():
            for (packed,) in self._run(query, [row.fingerprint, row.variables]):
                yield from unpack_rows(packed, row)

    def _location(self, path: str) -> str:
        """Resolve links to folders only. Files of separate fits may be links into one store."""
        folder, name = (path, "") if os.path.isdir(path) else os.path.split(path)  # noqa: PTH112
        if "\0" not in folder:
            # Resolving asks about every folder above, which neighbouring fits share.
            parent, own = os.path.split(folder)
            is_plain = own not in ("", ".", "..") and not os.path.islink(folder)  # noqa: PTH114
            real = f"{self._real_parent(parent).rstrip('/')}/{own}"
            folder = real if is_plain else os.path.realpath(folder)
        return ascii((folder, name))


@contextmanager
def open_ledger(per_variable: bool) -> Iterator[Ledger]:
    # Given no name, SQLite makes a temporary file that even a kill does not leave behind.
    with closing(sqlite3.connect("")) as database:
        try:
            yield Ledger(database, per_variable)
        except sqlite3.OperationalError as error:
            raise WriteError(
                f"cannot write a scratch file: {error}; set TMPDIR to a folder with room"
            ) from error
