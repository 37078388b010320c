"""Joining files that each hold some chains of one fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import ReadError
from mixwell._base.text import some_of
from mixwell._base.types import Columns
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._draws.sampler_stats import FLAGS
from mixwell._draws.unequal import rows_of
from mixwell.io._options import Options
from mixwell.io._stores import ContinuedStore, StackedStore


def combine(parts: Sequence[Draws], options: Options) -> Draws:
    """Stack the chains of `parts`, matching variables by name and cutting to the shortest chain."""
    first = parts[0]
    if len(parts) == 1:
        return first
    orders = [_order_of(part, first) for part in parts]
    store = StackedStore([part.store for part in parts], orders, options.block_bytes)
    chains = [
        (part, order, chain)
        for part, order in zip(parts, orders, strict=True)
        for chain in range(part.n_chains)
    ]
    surplus = {
        position: Draws(
            StackedStore([rows.store], [order], options.block_bytes),
            first.name_source,
            stats=rows.stats,
            provenance=rows.provenance,
        )
        for position, (part, order, chain) in enumerate(chains)
        if (rows := rows_from(store.shape[1], part, chain, options)) is not None
    }
    return Draws(
        store,
        first.name_source,
        stats=_stack_stats(parts, store.shape[1]),
        provenance=_joint_provenance(parts),
        surplus=surplus,
        load_log_likelihood=first.load_log_likelihood and partial(_log_likelihood, parts, options),
    )


def _log_likelihood(parts: Sequence[Draws], options: Options) -> Draws | None:
    found = [each for part in parts if (each := part.log_likelihood()) is not None]
    return combine(found, options) if len(found) == len(parts) else None


def rows_from(start: int, part: Draws, chain: int, options: Options) -> Draws | None:
    """Return a chain's rows from `start` on, with those that its own file had already cut."""
    later = part.surplus.get(chain)
    if start == part.n_draws:
        return later
    rows = rows_of(part, slice(chain, chain + 1), slice(start, None))
    if later is None:
        return rows
    return Draws(
        ContinuedStore(rows.store, later.store, options.block_bytes),
        part.name_source,
        stats={
            name: np.concatenate([stat, later.stats[name]], axis=1)
            for name, stat in rows.stats.items()
            if name in later.stats
        },
        provenance=part.provenance,
    )


def _joint_provenance(parts: Sequence[Draws]) -> Provenance:
    found = [part.provenance for part in parts]
    lengths = [part.provenance.chain_lengths or [part.n_draws] * part.n_chains for part in parts]
    seconds = tuple(time for each in found for time in each.chain_seconds)
    return replace(
        found[0],
        paths=tuple(path for each in found for path in each.paths),
        chain_lengths=tuple(length for each in lengths for length in each),
        chain_labels=tuple(label for each in found for label in each.chain_labels),
        incomplete=tuple(text for each in found for text in each.incomplete),
        stopped_short=tuple(text for each in found for text in each.stopped_short),
        set_aside=tuple(dict.fromkeys(column for each in found for column in each.set_aside)),
        warmup_dropped=max(each.warmup_dropped for each in found),
        warmup_unmarked=any(each.warmup_unmarked for each in found),
        dependent_walkers=any(each.dependent_walkers for each in found),
        is_hamiltonian=any(each.is_hamiltonian for each in found),
        planned_chains=max(each.planned_chains or 0 for each in found) or None,
        chain_seconds=seconds if all(each.chain_seconds for each in found) else (),
        notes=tuple(dict.fromkeys(note for each in found for note in each.notes)),
    )


def _order_of(part: Draws, first: Draws) -> Columns:
    if part.names == first.names:
        return np.arange(first.n_variables)
    check_same_variables(
        first.provenance.paths[0], first.names, part.provenance.paths[0], part.names
    )
    column_of = {name: column for column, name in enumerate(part.names)}
    return np.array([column_of[name] for name in first.names])


def _stack_stats(parts: Sequence[Draws], draws: int) -> dict[str, NDArray[Any]]:
    stats = {}
    for name in dict.fromkeys(name for part in parts for name in part.stats):
        pieces = [part.stats.get(name) for part in parts]
        # A divergence must be seen even if another chain's sampler records none.
        # So must weights, and a chain without any has equal ones.
        if name in (*FLAGS, "log_weight") and any(p is not None and p.any() for p in pieces):
            pieces = [part.stats.get(name, np.zeros(part.shape[:2], bool)) for part in parts]
        present = [piece[:, :draws] for piece in pieces if piece is not None]
        if len(present) == len(parts):
            stats[name] = np.concatenate(present)
    return stats


def check_same_variables(
    first_path: str, first: Sequence[str], path: str, names: Sequence[str], line: int | None = None
) -> None:
    """Refuse a file whose variables are not those of the first, in any order."""
    ours, theirs = set(first), set(names)
    if ours == theirs:
        return
    missing = [name for name in first if name not in theirs]
    extra = [name for name in names if name not in ours]
    difference = f"it lacks {some_of(missing)}" if missing else f"it adds {some_of(extra)}"
    raise ReadError(
        path,
        f"its variables differ from those of {first_path}: {difference}; "
        "give the chains of one fit",
        line or None,
    )
