"""The rows that count: one for each replicate, each with its condition."""

import os
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import counted
from mixwell._base.types import FloatArray
from mixwell.batch._attempts import stamp_of, unstamped
from mixwell.batch._conditions import Conditions, Placing, Values, in_order
from mixwell.batch._rows import FitRow
from mixwell.batch._scratch import as_key, from_key, open_scratch
from mixwell.batch._truths import FIGURES, ParsedCell
from mixwell.sbc._ranks import Ranked

COSTS = ("seconds", "gradients", "ess_per_second", "ess_per_gradient")
_MAX_CONDITIONS = 10_000
_FIGURES_AT_ONCE = 10_000
_TABLES = f"""
CREATE TABLE fits (
    id INTEGER PRIMARY KEY, path, first_file, folder, namesake, replicate, age, is_live,
    is_judged, layout, outcome, {", ".join(COSTS)}
);
CREATE TABLE rows (id INTEGER PRIMARY KEY, row);
CREATE TABLE figures (id INTEGER PRIMARY KEY, figures);
CREATE TABLE placed (id INTEGER PRIMARY KEY, name, condition, replicate, data_set, age);
"""
_OF_CONDITION = "FROM placed CROSS JOIN fits USING (id) WHERE condition = ?"


class Fits(NamedTuple):
    """Some of the fits that have truths. Figures are (fit, variable), and NaN where unknown."""

    figures: Ranked
    passed: NDArray[np.bool_]


class Roll:
    """Results come in the order of the paths, so they do not depend on that of the rows."""

    def __init__(self, database: sqlite3.Connection, rows: Iterable[FitRow], by: Conditions):
        self._run, self.by = database.execute, by
        self._layouts: dict[tuple[str, ...], int] = {}
        self._conditions: dict[Values, int] = {}
        self._settings: dict[bool, set[tuple[bool, float]]] = {True: set(), False: set()}
        self.notes: list[str] = []
        database.executescript(_TABLES)
        for number, row in enumerate(rows):
            self._add(number, row)
        self._keep_newest()

    def _add(self, number: int, row: FitRow) -> None:
        layout = None
        if cell := row.calibration:
            parsed = cell if isinstance(cell, ParsedCell) else ParsedCell(cell)
            layout = self._layouts.setdefault(parsed.names, len(self._layouts))
            self._settings[row.archived].add((cell["fixed"], cell["alpha"]))
            self._run("INSERT INTO figures VALUES (?, ?)", (number, parsed.table.tobytes()))
        file = row.files[0] if row.files else row.path
        stamp = stamp_of(file)
        values = (
            *(number, as_key(row.path), as_key(file), as_key(os.path.dirname(file))),  # noqa: PTH120
            as_key(unstamped(file)) if stamp else None,
            row.replicate and as_key(row.replicate),
            as_key(f"{stamp:14} {row.modified or 0:020.6f} {row.path}"),
            *(not row.archived, row.verdict != "unreadable", layout),
            "pass" if row.ok else row.next_step and as_key(row.next_step),
            *(float(cost) if (cost := getattr(row, name)) is not None else None for name in COSTS),
        )
        self._run(f"INSERT INTO fits VALUES ({', '.join('?' * len(values))})", values)
        # Only fits that did not pass are shown whole, and ranks are most of a row.
        cells = vars(row) | {"calibration": None} if row.ok else vars(row)
        self._run("INSERT INTO rows VALUES (?, ?)", (number, pickle.dumps(tuple(cells.values()))))

    def _keep_newest(self) -> None:
        earlier = self._drop_all_but("is_live || hex(age)", "fits", "path")
        # A folder that holds nothing but attempts at one replicate is its name, as it was at first.
        self._run("""
            CREATE TABLE retried AS SELECT folder FROM fits GROUP BY folder
            HAVING count(*) > 1 AND count(replicate) = count(*) AND min(replicate) = max(replicate)
        """)
        earlier += self._drop_all_but("age", "fits", "replicate")
        self._place()
        earlier += self._drop_all_but("age", "placed", "replicate")
        self._run("DELETE FROM fits WHERE id NOT IN (SELECT id FROM placed)")
        self._run("CREATE INDEX by_condition ON placed (condition, name)")
        if earlier:
            self.notes.append(
                f"Not counted, as a newer attempt stands for each: {counted(earlier, 'row')}."
            )
        query = """
            SELECT min(path) FROM fits WHERE namesake IS NOT NULL GROUP BY namesake
            HAVING count(*) > 1 AND count(replicate) < count(*)"""
        if doubt := self._run(query).fetchone():
            self.notes.append(
                f"Fits that differ only in their time stamp, such as {from_key(doubt[0])}, count "
                "as separate replicates. If they are not, mark the stamp as {attempt} in --by."
            )

    def _drop_all_but(self, newest: str, table: str, key: str) -> int:
        kept = f"SELECT id FROM (SELECT id, max({newest}) FROM {table} GROUP BY {key})"
        query = f"DELETE FROM {table} WHERE {key} IS NOT NULL AND id NOT IN ({kept})"
        return self._run(query).rowcount

    def _place(self) -> None:
        query = """
            SELECT id, CASE WHEN folder IN retried AND length(folder) THEN folder ELSE path END,
                first_file, age
            FROM fits"""
        unmatched, first = 0, ""
        for number, key, file, age in self._run(query):
            name = from_key(key)
            if (placing := self.by.place(name, (from_key(file),))) is None:
                unmatched, first = unmatched + 1, first or name
                placing = Placing(("",) * len(self.by.fields), (name,), (name,))
            condition = self._conditions.setdefault(placing.values, len(self._conditions))
            if condition == _MAX_CONDITIONS:
                raise InputError(
                    f"by gives over {_MAX_CONDITIONS:,} conditions; write * for the replicate"
                )
            keys = (as_key("\0".join(parts)) for parts in placing[1:])
            values = number, key, condition, *keys, age
            self._run("INSERT INTO placed VALUES (?, ?, ?, ?, ?, ?)", values)
        named = self._run(query)
        self.by.require_match((from_key(key), (from_key(file),)) for _, key, file, _ in named)
        named.close()
        if unmatched:
            self.notes.append(
                f"--by does not match {counted(unmatched, 'fit')}, starting with {first}. "
                "They form a condition with no name."
            )

    def rows(self) -> Iterator[tuple[str, FitRow]]:
        """Yield the rows in their first order, each with the name of its replicate.

        Those that passed come without their `calibration`.
        """
        for name, row in self._run("SELECT name, row FROM placed JOIN rows USING (id) ORDER BY id"):
            yield from_key(name), FitRow(*pickle.loads(row))

    def conditions(self) -> list[Values]:
        return sorted(self._conditions, key=in_order)

    def truth_settings(self) -> tuple[bool, float] | None:
        """Give `fixed` and `alpha`, unless the batch had no truths. Archived rows yield to it."""
        has_live = self._run("SELECT 1 FROM fits WHERE is_live AND is_judged").fetchone()
        if not (settings := self._settings[not has_live]):
            return None
        is_fixed = any(fixed for fixed, _ in settings | self._settings[True])
        return is_fixed, min(alpha for _, alpha in settings)

    def outcomes(self, condition: Values) -> Iterator[tuple[str | None, bool, int]]:
        """Count the fits by "pass" or their next step, and by whether they have a verdict."""
        query = f"SELECT outcome, is_judged, count(*) {_OF_CONDITION} GROUP BY 1, 2"
        for outcome, is_judged, count in self._run(query, [self._conditions[condition]]):
            yield from_key(outcome) if isinstance(outcome, bytes) else outcome, is_judged, count

    def costs(self, condition: Values) -> Iterator[FloatArray]:
        """Yield `COSTS` as (fit, cost)."""
        query = f"SELECT {', '.join(COSTS)} {_OF_CONDITION} ORDER BY name"
        found = self._run(query, [self._conditions[condition]])
        while some := found.fetchmany(1000):
            yield np.array(some, dtype=float)

    def variables(self, condition: Values) -> tuple[str, ...]:
        query = f"SELECT layout {_OF_CONDITION} AND layout >= 0 GROUP BY 1 ORDER BY min(name)"
        layouts, used = list(self._layouts), self._run(query, [self._conditions[condition]])
        return tuple(dict.fromkeys(name for (layout,) in used for name in layouts[layout]))

    def fits(self, condition: Values, *, by_name: bool = True) -> Iterator[Fits]:
        """Yield the figures of a condition, a few fits at a time."""
        query = f"""
            SELECT layout, figures, outcome FROM placed CROSS JOIN fits USING (id)
            CROSS JOIN figures USING (id) WHERE condition = ? ORDER BY {"name" if by_name else "id"}
        """
        found = self._run(query, [self._conditions[condition]])
        table = _Table(self.variables(condition), self._layouts)
        while some := list(islice(found, table.fits_at_once)):
            yield table.of(some)

    def pairs(self, condition: Values, other: Values) -> Iterator[tuple[Fits, Fits]]:
        """Yield the fits of two conditions that share a data set, with the first's variables."""
        self._run("CREATE INDEX IF NOT EXISTS by_data_set ON placed (condition, data_set)")
        query = """
            WITH single AS (
                SELECT min(CASE condition WHEN :one THEN id END) AS one,
                    min(CASE condition WHEN :other THEN id END) AS other
                FROM placed WHERE condition IN (:one, :other) GROUP BY data_set
                HAVING count(*) = 2 ORDER BY data_set
            )
            SELECT a.layout, x.figures, a.outcome, b.layout, y.figures, b.outcome FROM single
            CROSS JOIN fits a ON a.id = one CROSS JOIN figures x ON x.id = one
            CROSS JOIN fits b ON b.id = other CROSS JOIN figures y ON y.id = other"""
        numbers = {"one": self._conditions[condition], "other": self._conditions[other]}
        found, table = self._run(query, numbers), _Table(self.variables(condition), self._layouts)
        while some := list(islice(found, table.fits_at_once)):
            yield table.of([pair[:3] for pair in some]), table.of([pair[3:] for pair in some])


class _Table:
    """Lays the stored figures of fits under one list of variables."""

    def __init__(self, names: tuple[str, ...], layouts: Iterable[tuple[str, ...]]) -> None:
        self._names, self._layouts = names, list(layouts)
        self._columns = {name: column for column, name in enumerate(names)}
        self.fits_at_once = max(_FIGURES_AT_ONCE // max(len(names), 1), 1)

    def of(self, fits: list[tuple[int, bytes, object]]) -> Fits:
        table = np.full((len(FIGURES), len(fits), len(self._names)), np.nan)
        layouts = np.array([layout for layout, _, _ in fits])
        for layout in np.unique(layouts):
            rows = np.flatnonzero(layouts == layout)
            columns = np.array([self._columns.get(name, -1) for name in self._layouts[layout]])
            stored = np.frombuffer(b"".join(fits[row][1] for row in rows))
            stored = stored.reshape(len(rows), len(FIGURES), -1)[:, :, columns >= 0]
            table[:, rows[:, np.newaxis], columns[columns >= 0]] = stored.swapaxes(0, 1)
        return Fits(Ranked(self._names, *table), np.array([fit[2] == "pass" for fit in fits]))


@contextmanager
def open_roll(rows: Iterable[FitRow], by: Conditions | None = None) -> Iterator[Roll]:
    with open_scratch() as database:
        yield Roll(database, rows, by or Conditions(None))
