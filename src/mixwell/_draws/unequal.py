"""Chains of unequal length: all are cut to the shortest, and the rest is kept in sight."""

from collections.abc import Sequence
from dataclasses import replace

from mixwell._draws.draws import Draws


def cut_to_shortest(padded: Draws, lengths: Sequence[int]) -> Draws:
    """Cut chains whose first `lengths` rows are draws, and whose other rows may hold anything."""
    shortest = min(lengths)
    surplus = {
        chain: rows_of(padded, slice(chain, chain + 1), slice(shortest, length))
        for chain, length in enumerate(lengths)
        if length > shortest
    }
    kept = rows_of(padded, slice(None), slice(shortest))
    return Draws(
        kept.store,
        padded.name_source,
        stats=kept.stats,
        provenance=replace(padded.provenance, chain_lengths=tuple(map(int, lengths))),
        arrange=padded.arrange,
        surplus=surplus,
    )


def rows_of(draws: Draws, chains: slice, rows: slice) -> Draws:
    """View some rows of some chains, with their statistics."""
    return Draws(
        draws.store.window(chains, rows),
        draws.name_source,
        stats={name: stat[chains, rows] for name, stat in draws.stats.items()},
        provenance=draws.provenance,
    )
