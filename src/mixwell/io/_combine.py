"""Joining files that each hold some chains of one fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import ReadError
from mixwell._base.text import some_of
from mixwell._base.types import Columns
from mixwell._draws.draws import Draws
from mixwell.io._options import Options
from mixwell.io._stores import StackedStore

FLAGS = ("divergent", "reached_max_tree_depth")


def sampler_stats(stats: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Give flags their type. A flag that is NaN counts as raised."""
    return {name: values != 0 if name in FLAGS else values for name, values in stats.items()}


def combine(parts: Sequence[Draws], options: Options) -> Draws:
    """Stack the chains of `parts`, matching variables by name and cutting to the shortest chain."""
    first, found = parts[0], [part.provenance for part in parts]
    if len(parts) == 1:
        return first
    orders = [_order_of(part, first) for part in parts]
    store = StackedStore([part.store for part in parts], orders, options.block_bytes)
    lengths = [part.provenance.chain_lengths or [part.n_draws] * part.n_chains for part in parts]
    provenance = replace(
        first.provenance,
        paths=tuple(path for each in found for path in each.paths),
        chain_lengths=tuple(length for each in lengths for length in each),
        incomplete=tuple(text for each in found for text in each.incomplete),
        warmup_dropped=max(each.warmup_dropped for each in found),
        warmup_unmarked=any(each.warmup_unmarked for each in found),
        dependent_walkers=any(each.dependent_walkers for each in found),
        notes=tuple(dict.fromkeys(note for each in found for note in each.notes)),
    )
    stats = _stack_stats(parts, store.shape[1])
    return Draws(store, first.name_source, stats=stats, provenance=provenance)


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
        if name in FLAGS and any(piece is not None and piece.any() for piece in pieces):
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
