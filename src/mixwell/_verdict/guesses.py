"""Keeping what was guessed in reading from turning a failure into a pass."""

from dataclasses import replace

import numpy as np

from mixwell._base.errors import InputError
from mixwell._draws.arrays import has_too_many_chains
from mixwell._draws.draws import Draws
from mixwell._draws.store import ArrayStore, JoinedStore
from mixwell._verdict.limits import Limits


def refuse_doubtful_axes(draws: Draws, limits: Limits) -> None:
    """Read the wrong way round, any (draw, variable) array looks like chains that agree."""
    source = draws.provenance
    shape = (draws.n_chains, draws.n_draws + source.burnin_dropped)
    if source.guessed_dims == 2 and has_too_many_chains(*shape) and not limits.superchains:
        raise InputError(
            f"{source.paths[0] if source.paths else 'x'} has the shape {shape}, which would be "
            f"{shape[0]:,} chains; give --axes draw,variable or draw,chain or chain,draw "
            "(in Python, mixwell.read(x, axes=...)), or --superchains"
        )


def doubted_statistics(draws: Draws, *, with_variables: bool = False) -> Draws:
    """Make variables of the statistics that only a plain name set apart, such as `energy`."""
    names = draws.provenance.still_judged

    def as_variables(part: Draws) -> Draws:
        store = ArrayStore(np.dstack([part.stats[name] for name in names]))
        provenance = replace(part.provenance, still_judged=())
        if not with_variables:
            return Draws(store, names, provenance=provenance)
        joined = JoinedStore([part.store, store])
        return part.replace(joined, (*part.names, *names), provenance=provenance, surplus={})

    surplus = {chain: as_variables(rows) for chain, rows in draws.surplus.items()}
    return as_variables(draws).replace(surplus=surplus)
