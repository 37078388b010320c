"""Chains of unequal length: all are cut to the shortest, and the rest is kept in sight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import chain_label
from mixwell._base.types import Columns
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import at_rows


def cut_to_shortest(padded: Draws, lengths: Sequence[int]) -> Draws:
    """Cut chains whose first `lengths` rows are draws, and whose other rows may hold anything."""
    shortest = min(lengths)
    surplus = {
        chain: rows_of(padded, slice(chain, chain + 1), slice(shortest, length))
        for chain, length in enumerate(lengths)
        if length > shortest
    }
    kept = rows_of(padded, slice(None), slice(shortest))
    provenance = replace(padded.provenance, chain_lengths=tuple(map(int, lengths)))
    return padded.replace(
        kept.store,
        stats=kept.stats,
        provenance=provenance,
        surplus=surplus,
        load_gradients=at_rows(padded.load_gradients, slice(shortest)),
    )


def without_padding(
    draws: Draws, *, nan_is_missing: bool = False, columns: Columns | None = None
) -> Draws:
    """End each chain before its closing rows in which every variable is NaN.

    A sampler that broke down writes such rows too, so they make a run incomplete unless its
    statistics are missing as well, or `nan_is_missing` as in xarray. `columns` are the variables
    that can be NaN, by default all.
    """
    lengths = _lengths(draws, np.arange(draws.n_variables) if columns is None else columns)
    if lengths is None or draws.surplus:
        return draws
    is_padding = np.arange(draws.n_draws) >= lengths[:, np.newaxis]
    witnesses = [draws.stats[name] for name in ("energy", "step_size") if name in draws.stats]
    # A sampler that still records its steps is still running, and its NaN are draws.
    if any((np.nan_to_num(stat[is_padding]) != 0).any() for stat in witnesses):
        return draws
    if lengths.min() == 0:
        if not witnesses:
            return draws
        raise InputError(
            f"chain {chain_label(draws.provenance.chain_labels, int(lengths.argmin()))} has no "
            "draws after warm-up: the run was stopped or is still going"
        )
    if (witnesses or nan_is_missing) and lengths.max() == draws.n_draws:
        return cut_to_shortest(draws, lengths.tolist())
    return _cut_unfinished(draws, lengths.tolist())


def _cut_unfinished(padded: Draws, lengths: Sequence[int]) -> Draws:
    source = "".join(f"{path}: " for path in padded.provenance.paths[:1])
    ends = tuple(
        f"{source}chain {chain_label(padded.provenance.chain_labels, chain)} has only NaN after "
        f"{length:,} of its {padded.n_draws:,} draws"
        for chain, length in enumerate(lengths)
        if length < padded.n_draws
    )
    provenance = replace(padded.provenance, incomplete=(*padded.provenance.incomplete, *ends))
    return cut_to_shortest(padded.replace(provenance=provenance), lengths)


def _lengths(draws: Draws, columns: Columns) -> Columns | None:
    """Count each chain's rows up to the last with a number. None if that is all of them."""
    lengths = np.zeros(draws.n_chains, np.intp)
    # The first variable alone settles nearly every fit.
    for block in (each for part in (columns[:1], columns[1:]) for each in draws.store.blocks(part)):
        if not np.count_nonzero(np.isnan(block[:, -1]).all(axis=1)):
            return None
        has_number = ~np.isnan(block).all(axis=2)
        lengths = np.maximum(lengths, (has_number * np.arange(1, draws.n_draws + 1)).max(axis=1))
        if lengths.min() == draws.n_draws:
            return None
    return lengths if len(columns) else None


def rows_of(draws: Draws, chains: slice, rows: slice) -> Draws:
    """View some rows of some chains, with their statistics."""
    return Draws(
        draws.store.window(chains, rows),
        draws.name_source,
        stats={name: stat[chains, rows] for name, stat in draws.stats.items()},
        provenance=draws.provenance,
    )
