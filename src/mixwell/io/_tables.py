"""From a table, long or wide, to chains of draws. Text, Parquet and data frames all come here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError, ReadError
from mixwell._base.text import counted
from mixwell._base.types import FloatArray
from mixwell._draws import signatures
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Naming, Provenance
from mixwell._draws.roles import Role, folded
from mixwell._draws.store import Store
from mixwell._draws.unequal import cut_to_shortest
from mixwell.io import _not_draws, _warmup_rows
from mixwell.io._column_store import Cells, ColumnStore, Numbers, arranged
from mixwell.io._columns import Fields, table_fields, unnamed, variable_names
from mixwell.io._long_tables import spread
from mixwell.io._options import Options
from mixwell.io._row_order import RowOrder, are_rounded, latest_rows, order_by
from mixwell.io._stores import column_arrays

# Columns from memory are gathered in blocks that stay in the processor's cache.
_COPY_BYTES = 4 << 20
# Sorting by a parameter that has a key's name would turn back about half of the steps.
_MAX_MOVED = 0.1
_SAMPLE_ROWS = 50
_KEYS = {"chain": Role.CHAIN, "draw": Role.COUNTER}


@dataclass(frozen=True)
class Table:
    store: Store
    """The rows as one chain, with the columns in `fields.order`."""
    columns: Sequence[str]
    fields: Fields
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
    """Group the rows by chain and order them by draw. `may_resume` lets step numbers go back.

    The other columns get their roles later, and by the rules for tables unless `provenance` has
    a `naming` of its own.
    """
    with blaming(next(iter(provenance.paths), None)):
        return _to_draws(table, provenance, options, may_resume)


def from_columns(
    columns: Sequence[str],
    text: Collection[int],
    row_count: int,
    numbers: Numbers,
    labels: Callable[[int], Iterable[object]],
    provenance: Provenance,
    options: Options,
    singles: Collection[int] = (),
) -> Draws:
    """Read a table that is stored by column. The callbacks fetch columns by their positions.

    The columns in `text` are not typed as numbers. Their cells are read as in a text file.
    Those in `singles` are typed as float32.
    """
    cells = {position: Cells(labels(position)) for position in text}
    decoded = {position: each.numbers for position, each in cells.items() if each.are_numbers}
    with blaming(next(iter(provenance.paths), None)):
        if cause := _not_draws.as_summaries(columns):
            raise InputError(cause)
        fields = table_fields(columns, words := cells.keys() - decoded.keys())
        labels_of = [cells[position].codes[:_SAMPLE_ROWS].tolist() for position in words]
        fields = fields._replace(names_rows=_not_draws.may_be_transposed(columns, labels_of))
        for position in fields.text:
            cells[position].check_no_numbers(columns[position])
    texts = {}
    for role, position in fields.keys.items():
        if position in cells and position not in decoded:
            decoded[position], texts[role] = cells[position].codes, cells[position].labels
    block_bytes = options.block_bytes if provenance.paths else min(options.block_bytes, _COPY_BYTES)
    store = ColumnStore(row_count, fields.order, numbers, decoded, block_bytes, singles)
    return table_to_draws(Table(store, columns, fields, texts), provenance, options)


def _to_draws(table: Table, provenance: Provenance, options: Options, may_resume: bool) -> Draws:
    fields, (_, row_count, width) = table.fields, table.store.shape
    if row_count == 0:
        raise InputError("the table has no rows")
    if options.choices.axes is None:
        _check_orientation(table)
    count, positions = len(fields.variables), fields.order
    extras = [column[0] for column in column_arrays(table.store, count, width)]
    stats = dict(zip(fields.stats, extras, strict=False))
    keys = dict(zip(fields.keys, extras[len(stats) :], strict=True))
    slots = list(range(count))
    for slot, role in enumerate(fields.keys, width - len(keys)):
        # A parameter may have a key's name, while a key may have a damaged cell.
        if (
            "value" not in keys
            and 2 * np.count_nonzero(keys[role] > np.floor(keys[role])) > row_count
        ):
            slots.append(slot)
            del keys[role]
    _check_keys(keys, table.labels)
    aside = [(table.columns[fields.keys[key]], role) for key, role in _KEYS.items() if key in keys]
    aside += [(name, Role.STATISTIC) for name in stats]
    provenance = replace(
        provenance,
        naming=provenance.naming or Naming.TABLE,
        set_aside=tuple((name, role.value) for name, role in aside),
        warmup_unmarked=not provenance.warmup_dropped,
        dependent_walkers=fields.has_walkers and "chain" in keys,
        notes=(*provenance.notes, *fields.notes),
        chain_labels=_chain_labels(keys.get("chain"), table.labels.get("chain")),
    )
    if "chain" not in keys:
        # Draw numbers start again in each of the chains that were laid end to end.
        chains = options.choices.split or 1
        keys["chain"] = np.arange(row_count) * chains // row_count * (row_count % chains == 0)
        may_resume &= chains == 1
    if "value" in keys:
        names = variable_names(table.columns, [positions[slot] for slot in slots])
        beside = zip(names, column_arrays(table.store, 0, count), strict=True)
        return spread(keys, table.labels["variable"], dict(beside), provenance)
    sampled, slots, provenance = _after_warmup(table, keys, slots, provenance)
    keys = {role: values[sampled] for role, values in keys.items()}
    order, provenance = _order_rows(keys, provenance, may_resume)
    rows, kept = (
        np.arange(row_count)[sampled][order.padded()],
        table.store.subset(np.array(slots), slice(None)),
    )
    padded = Draws(
        arranged(kept, rows, options.block_bytes),
        variable_names(table.columns, [positions[slot] for slot in slots]),
        stats={name: stat[rows] for name, stat in stats.items()},
        provenance=provenance,
    )
    return cut_to_shortest(padded, order.lengths.tolist())


def _chain_labels(column: FloatArray | None, texts: Sequence[str] | None) -> tuple[str, ...]:
    """List the values of the column of chains, in the order that the chains are given."""
    if column is None:
        return ()
    codes = sorted(set(column[np.diff(column, prepend=np.nan) != 0].astype(np.int64).tolist()))
    return tuple(texts[code] if texts else str(code) for code in codes)


def _check_orientation(table: Table) -> None:
    """Refuse a table whose layout shows in its cells, but that no header declares."""
    if table.fields.names_rows:
        raise InputError(
            "its rows have names and its columns have none, so each row may be a variable; "
            "give --axes variable,draw if so, or else --axes draw,variable"
        )
    if list(table.columns[:2]) != unnamed(2) or list(table.fields.variables[:2]) != [0, 1]:
        return
    [chain], steps = column_arrays(table.store, 0, 2)
    chains = signatures.runs_counted(steps, is_named=False)
    if chains > 1 and signatures.is_fixed_in_each_chain(chain.reshape(chains, -1)):
        raise InputError(
            "its first two columns seem to number the chains and their steps; "
            "add a header row that names them chain and iteration"
        )


def _after_warmup(
    table: Table, keys: Mapping[str, FloatArray], slots: list[int], provenance: Provenance
) -> tuple[slice | NDArray[np.bool_], list[int], Provenance]:
    """Pick the rows that are draws, and set aside a column that marks the others."""
    if table.fields.is_nonmem and "draw" in keys:
        is_draw = keys["draw"] > 0
        is_warmup = ~is_draw & (keys["draw"] > _warmup_rows.NONMEM_SUMMARIES)
    else:
        names = [table.columns[position] for position in table.fields.order]
        slot = next((at for at in slots if folded(names[at]) in _warmup_rows.FLAG_NAMES), None)
        if slot is None or len(slots) == 1 or provenance.naming is not Naming.TABLE:
            return slice(None), slots, provenance
        [[flags]] = column_arrays(table.store, slot, slot + 1)
        if not _warmup_rows.flags_warmup(flags, keys["chain"]):
            return slice(None), slots, provenance
        is_draw, is_warmup, slots = flags == 0, flags == 1, [at for at in slots if at != slot]
        aside = (*provenance.set_aside, (names[slot], Role.WARMUP.value))
        provenance = replace(provenance, set_aside=aside)
    count = _warmup_rows.longest_warmup(is_warmup, is_draw, keys["chain"])
    return is_draw, slots, replace(provenance, warmup_dropped=count, warmup_unmarked=False)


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
    if draw is None or are_rounded(keys["chain"], draw):
        return order_by(keys["chain"], None), provenance
    order = latest_rows(draw) if may_resume else order_by(keys["chain"], draw)
    if replaced := len(draw) - len(order.rows):
        note = f"{source} was resumed: {counted(replaced, 'row')} replaced."
        provenance = replace(provenance, notes=(*provenance.notes, note))
    if order.has_stray_rows(draw):
        raise InputError(
            "its step numbers run backwards to numbers far from the rest; "
            "remove any rows that are not draws, or else sort the rows"
        )
    lost = order.lost_rows(draw)
    if lost is None and (order.steps(np.arange(len(draw), dtype=float)) < 0).mean() > _MAX_MOVED:
        raise InputError(
            "its draw numbers are neither in order nor evenly spaced; "
            "sort the rows, or rename that column if it is a parameter"
        )
    if lost:
        loss = f"{source} lacks {counted(lost, 'row')}, going by its step numbers"
        provenance = replace(provenance, stopped_short=(*provenance.stopped_short, loss))
    return order, provenance
