"""From a table, long or wide, to chains of draws. Text, Parquet and data frames all come here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from mixwell._base.errors import InputError, ReadError
from mixwell._base.text import counted, shorten
from mixwell._base.types import Columns, FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.sampler_stats import standard_name
from mixwell._draws.store import Store
from mixwell._draws.unequal import cut_to_shortest, without_padding
from mixwell.io._column_store import Cells, ColumnStore, Numbers, arranged
from mixwell.io._column_values import (
    Use,
    are_whole,
    is_mostly_fractions,
    may_be_no_variable,
    use_of,
)
from mixwell.io._columns import NoNumbersError, Roles, table_roles, variable_names
from mixwell.io._long_tables import spread
from mixwell.io._options import Options
from mixwell.io._row_order import RowOrder, latest_rows, order_by
from mixwell.io._stores import column_arrays

# Columns from memory are gathered in blocks that stay in the processor's cache.
_COPY_BYTES = 4 << 20
_NOTES = {
    Use.POSSIBLE_WEIGHT: "The column {} was judged as a variable. "
    "If it holds the draws' weights, name it importance_weight.",
    Use.COUNTER: "The column {} counts steps, so it was not judged.",
    Use.CLOCK: "The column {} is a clock, so it was not judged.",
    Use.WEIGHT: "The column {} sums to one, so it was read as the draws' weights.",
}


@dataclass(frozen=True)
class Table:
    store: Store
    """The rows as one chain, with the columns in `roles.order`."""
    columns: Sequence[str]
    roles: Roles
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
        return without_padding(_to_draws(table, provenance, options, may_resume))


def from_columns(
    columns: Sequence[str],
    text: Collection[int],
    row_count: int,
    numbers: Numbers,
    labels: Callable[[int], Iterable[object]],
    provenance: Provenance,
    options: Options,
) -> Draws:
    """Read a table that is stored by column. The callbacks fetch columns by their positions.

    The columns in `text` are not typed as numbers. Their cells are read as in a text file.
    """
    cells = {position: Cells(labels(position)) for position in text}
    decoded = {position: each.numbers for position, each in cells.items() if each.are_numbers}
    with blaming(next(iter(provenance.paths), None)):
        roles = table_roles(columns, cells.keys() - decoded.keys())
        for position in roles.text:
            cells[position].check_no_numbers(columns[position])
    texts = {}
    for role, position in roles.keys.items():
        if position in cells and position not in decoded:
            decoded[position], texts[role] = cells[position].codes, cells[position].labels
    block_bytes = options.block_bytes if provenance.paths else min(options.block_bytes, _COPY_BYTES)
    store = ColumnStore(row_count, roles.order, numbers, decoded, block_bytes)
    return table_to_draws(Table(store, columns, roles, texts), provenance, options)


def _to_draws(table: Table, provenance: Provenance, options: Options, may_resume: bool) -> Draws:
    roles, (_, row_count, width) = table.roles, table.store.shape
    if row_count == 0:
        raise InputError("the table has no rows")
    extras = [column[0] for column in column_arrays(table.store, len(roles.variables), width)]
    stats = dict(zip(roles.stats, extras, strict=False))
    keys = dict(zip(roles.keys, extras[len(stats) :], strict=True))
    slots = list(range(len(roles.variables)))
    for slot, role in enumerate(roles.keys, width - len(keys)):
        if "value" not in keys and is_mostly_fractions(keys[role]):
            slots.append(slot)
            del keys[role]
    _check_keys(keys, table.labels)
    provenance = replace(
        provenance,
        warmup_unmarked=True,
        dependent_walkers=roles.has_walkers and "chain" in keys,
        notes=(*provenance.notes, *roles.notes),
    )
    keys.setdefault("chain", np.zeros(row_count))
    if "value" in keys:
        return spread(keys, table.labels["variable"], stats, provenance)
    order, provenance = _order_rows(keys, provenance, may_resume)
    return _from_wide(table, slots, stats, order, provenance, options)


def _check_keys(keys: Mapping[str, FloatArray], labels: Mapping[str, Sequence[str]]) -> None:
    for role, values in keys.items():
        if role == "value":
            continue
        blank = labels[role].index("") if "" in labels.get(role, ()) else np.nan
        if len(gaps := np.flatnonzero(~np.isfinite(values) | (values == blank))):
            raise InputError(f"row {gaps[0] + 1:,} of the draws has no {role}")
        # Sorting by a parameter that has a key's name would shuffle all the others.
        if len(odd := np.flatnonzero((values != np.floor(values)) | (np.abs(values) > 2**53))):
            raise InputError(
                f"the {role} in row {odd[0] + 1:,} of the draws is {values[odd[0]]:g}, "
                "not a count; if that column is a parameter, rename it"
            )


def _order_rows(
    keys: Mapping[str, FloatArray], provenance: Provenance, may_resume: bool
) -> tuple[RowOrder, Provenance]:
    """Find each chain's rows, and record any that were replaced or lost."""
    draw, source = keys.get("draw"), next(iter(provenance.paths), "the table")
    if draw is None:
        return order_by(keys["chain"], None), provenance
    order = latest_rows(draw) if may_resume else order_by(keys["chain"], draw)
    if replaced := len(draw) - len(order.rows):
        note = f"{source} was resumed: {counted(replaced, 'row')} replaced."
        provenance = replace(provenance, notes=(*provenance.notes, note))
    if lost := order.lost_rows(draw):
        loss = f"{source} lacks {counted(lost, 'row')}, going by its step numbers"
        provenance = replace(provenance, stopped_short=(*provenance.stopped_short, loss))
    return order, provenance


def _from_wide(
    table: Table,
    slots: Sequence[int],
    stats: Mapping[str, FloatArray],
    order: RowOrder,
    provenance: Provenance,
    options: Options,
) -> Draws:
    """Set aside the stored columns at `slots` that prove to be no variables, and heed weights."""
    positions, stats, notes = table.roles.order, dict(stats), list(provenance.notes)
    weights = [name for name in stats if standard_name(name) == "weight"]
    variables = list(slots)
    for slot in slots if len(slots) > 1 else ():
        name, is_first = table.columns[positions[slot]], positions[slot] == 0
        if not (is_first or may_be_no_variable(name)):
            continue
        values = column_arrays(table.store, slot, slot + 1)[0][0]
        use = use_of(name, values, order, is_first=is_first)
        if use not in (Use.VARIABLE, Use.POSSIBLE_WEIGHT):
            variables.remove(slot)
        if use is Use.WEIGHT or use is Use.REPEATS:
            weights.append(name)
            stats[name] = values
        if use in _NOTES:
            notes.append(_NOTES[use].format(shorten(name, 40)))
    if not variables:
        raise NoNumbersError("no column holds draws; they count steps, time or weights")
    if len(weights) > 1:
        raise InputError(f"{weights[0]} and {weights[1]} both hold weights; keep one of them")
    for name in weights:
        if are_whole(values := stats.pop(name)) and values.min() >= 1:
            order = order.repeated(values, len(variables))
            provenance = replace(provenance, has_free_lengths=True)
            notes.append(f"Each row was repeated as often as the column {shorten(name, 40)} says.")
        else:
            stats["weight"] = values
    rows: Columns = order.padded()
    padded = Draws(
        arranged(table.store.subset(np.array(variables), slice(None)), rows, options.block_bytes),
        variable_names(table.columns, [positions[slot] for slot in variables]),
        stats={name: stat[rows] for name, stat in stats.items()},
        provenance=replace(provenance, notes=tuple(notes)),
    )
    return cut_to_shortest(padded, order.lengths.tolist())
