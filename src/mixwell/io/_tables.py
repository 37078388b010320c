"""From a table, long or wide, to chains of draws. Text, Parquet and data frames all come here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from mixwell._base.errors import InputError, ReadError
from mixwell._base.text import counted, shorten
from mixwell._base.types import Block, Columns, FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.store import ArrayStore, Store
from mixwell.io._columns import Roles, stat_name, table_roles, variable_names
from mixwell.io._combine import sampler_stats
from mixwell.io._options import Options
from mixwell.io._stores import LazyStore, PickedRows, column_arrays


@dataclass(frozen=True)
class Table:
    store: Store
    """The rows as one chain, with the columns in `roles.order`."""
    roles: Roles
    names: Sequence[str]
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each key that is text, the labels that its codes stand for."""


@contextmanager
def blaming(path: str | None) -> Iterator[None]:
    """Say where a table that makes no sense as draws came from: a file, or the argument."""
    try:
        yield
    except InputError as error:
        if path:
            raise ReadError(path, str(error)) from None
        raise InputError(f"x cannot be read as draws: {error}") from None


def table_to_draws(
    table: Table, provenance: Provenance, options: Options, *, may_resume: bool = False
) -> Draws:
    """Group the rows by chain and order them by draw. `may_resume` lets step numbers go back."""
    with blaming(next(iter(provenance.paths), None)):
        return _to_draws(table, provenance, options, may_resume)


def from_columns(
    columns: Sequence[str],
    text: Collection[int],
    row_count: int,
    numbers: Callable[[Sequence[int]], Sequence[FloatArray]],
    labels: Callable[[int], Iterable[object]],
    provenance: Provenance,
    options: Options,
) -> Draws:
    """Read a table that is stored by column. The callbacks fetch columns by their positions."""
    with blaming(next(iter(provenance.paths), None)):
        roles = table_roles(columns, text)
    codes, texts = {}, {}
    for role, position in roles.keys.items():
        if position in text:
            seen: dict[str, int] = {}
            cells = ("" if label is None else str(label).strip() for label in labels(position))
            codes[position] = np.array([seen.setdefault(cell, len(seen)) for cell in cells], float)
            texts[role] = list(seen)
    store = _ColumnStore(row_count, roles.order, numbers, codes, options.block_bytes)
    table = Table(store, roles, variable_names(columns, roles), texts)
    return table_to_draws(table, provenance, options)


class _ColumnStore(LazyStore):
    def __init__(
        self,
        row_count: int,
        order: Sequence[int],
        numbers: Callable[[Sequence[int]], Sequence[FloatArray]],
        codes: Mapping[int, FloatArray],
        block_bytes: int,
    ) -> None:
        super().__init__((1, row_count, len(order)), block_bytes)
        self._order, self._numbers, self._codes = order, numbers, codes

    def load(self, columns: Columns) -> Block:
        positions = [self._order[column] for column in columns]
        numeric = [position for position in positions if position not in self._codes]
        values = {**self._codes, **dict(zip(numeric, self._numbers(numeric), strict=True))}
        out = self.new_block(len(columns))
        for column, position in enumerate(positions):
            out[0, :, column] = values[position]
        return out


def _to_draws(table: Table, provenance: Provenance, options: Options, may_resume: bool) -> Draws:
    roles, (_, row_count, width) = table.roles, table.store.shape
    if row_count == 0:
        raise InputError("the table has no rows")
    extras = [column[0] for column in column_arrays(table.store, len(roles.variables), width)]
    stats = dict(zip(roles.stats, extras, strict=False))
    keys = dict(zip(roles.keys, extras[len(stats) :], strict=True))
    _check_keys(keys, table.labels)
    keys.setdefault("chain", np.zeros(row_count))
    notes = roles.notes

    if "value" in keys:
        values, names, stats, lengths = _pivot(keys, table.labels["variable"], stats)
        store: Store = ArrayStore(values)
    else:
        if may_resume:
            rows = _latest_rows(keys["draw"])[np.newaxis]
            lengths = [rows.size]
            if repeats := row_count - rows.size:
                notes += (
                    f"{provenance.paths[0]} was resumed: {counted(repeats, 'row')} replaced.",
                )
        else:
            rows, lengths = _rows_by_group(keys["chain"], keys.get("draw"))
        store = table.store.subset(np.arange(len(roles.variables)), slice(None))
        if rows.shape != (1, row_count) or (np.diff(rows) != 1).any():
            store = PickedRows(store, rows, options.block_bytes)
        names, stats = table.names, {name: stat[rows] for name, stat in stats.items()}

    provenance = replace(
        provenance, chain_lengths=tuple(lengths), warmup_unmarked=True, notes=notes
    )
    return Draws(store, names, stats=sampler_stats(stats), provenance=provenance)


def _check_keys(keys: Mapping[str, FloatArray], labels: Mapping[str, Sequence[str]]) -> None:
    for role, values in keys.items():
        if role == "value":
            continue
        blank = labels[role].index("") if "" in labels.get(role, ()) else np.nan
        if len(gaps := np.flatnonzero(~np.isfinite(values) | (values == blank))):
            raise InputError(f"row {gaps[0] + 1:,} of the draws has no {role}")
        # Sorting by a parameter that has a key's name would shuffle all the others.
        if len(odd := np.flatnonzero(values % 1)):
            raise InputError(
                f"the {role} in row {odd[0] + 1:,} of the draws is {values[odd[0]]:g}, "
                "not a whole number; if that column is a parameter, rename it"
            )


def _rows_by_group(group: FloatArray, draw: FloatArray | None) -> tuple[Columns, list[int]]:
    """Return a (group, draw) index of the rows, cut to the shortest group, and each length."""
    order = np.lexsort((group,) if draw is None else (draw, group))
    is_same_group = np.diff(group[order]) == 0
    if draw is not None and len(
        twice := np.flatnonzero(is_same_group & (np.diff(draw[order]) == 0))
    ):
        first, second = order[twice[0] : twice[0] + 2] + 1
        raise InputError(
            f"rows {first:,} and {second:,} are both draw {draw[first - 1]:g} of one chain; "
            "a column named chain must tell the chains apart"
        )
    starts = np.flatnonzero(np.concatenate([[True], ~is_same_group]))
    lengths = np.diff(starts, append=len(order))
    return order[starts[:, np.newaxis] + np.arange(lengths.min())], lengths.tolist()


def _latest_rows(steps: FloatArray) -> Columns:
    """Drop the rows that a run wrote again after it was resumed from an earlier step."""
    least_later = np.append(np.minimum.accumulate(steps[::-1])[-2::-1], np.inf)
    kept = np.flatnonzero(steps < least_later)
    if len(steps) > 2 and kept[0] > 1:
        raise InputError(
            f"the step numbers start again in row {kept[0] + 1:,}; give each run its own file"
        )
    return kept


def _pivot(
    keys: Mapping[str, FloatArray], labels: Sequence[str], stats: Mapping[str, FloatArray]
) -> tuple[FloatArray, Sequence[str], dict[str, FloatArray], list[int]]:
    """Spread a long table. Return its values, names, statistics and chain lengths."""
    chains, chain = np.unique(keys["chain"], return_inverse=True)
    group, count = chain * len(labels) + keys["variable"], len(chains) * len(labels)
    if len(present := np.unique(group)) < count:
        gap = int(np.argmax(np.append(present != np.arange(len(present)), True)))
        raise InputError(f"a chain has no draws of {shorten(labels[gap % len(labels)], 40)}")
    rows, lengths = _rows_by_group(group, keys.get("draw"))
    by_chain = np.reshape(lengths, (len(chains), len(labels)))
    if len(uneven := np.argwhere(by_chain != by_chain[:, :1])):
        place, variable = uneven[0]
        raise InputError(
            f"a chain has {counted(by_chain[place, 0], 'draw')} of {shorten(labels[0], 40)}, "
            f"but {by_chain[place, variable]:,} of {shorten(labels[variable], 40)}"
        )
    rows = rows.reshape(len(chains), len(labels), -1).transpose(0, 2, 1)
    spread = {name: stat[rows[:, :, 0]] for name, stat in stats.items()}
    variables = []
    for column, label in enumerate(labels):
        if name := stat_name(label):
            spread[name] = keys["value"][rows[:, :, column]]
        else:
            variables.append(column)
    names = [labels[column] for column in variables]
    return keys["value"][rows[:, :, variables]], names, spread, by_chain[:, 0].tolist()
