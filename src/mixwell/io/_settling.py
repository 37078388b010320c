"""The last step of every read, once a fit's files are joined: roles, chains and repeats."""

import re
from dataclasses import replace
from functools import cache, partial

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import counted
from mixwell._base.types import Columns, FloatArray
from mixwell._draws.choices import NO_CHOICES, ROWS_ARE_DRAWS, Axes, Choices
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import Gradients, LoadGradients
from mixwell._draws.provenance import Naming
from mixwell._draws.roles import COUNTS, assign_roles
from mixwell._draws.trees import from_arrays
from mixwell._draws.unequal import without_padding
from mixwell.io import _limits
from mixwell.io._column_store import arranged
from mixwell.io._combine import combine, rows_from
from mixwell.io._not_draws import as_other_method
from mixwell.io._options import Options
from mixwell.io._stores import PickedRows, column_arrays
from mixwell.io._tables import blaming

# `chain2`, or what R makes of a (draw, chain, variable) array: `2.mu`, `X2.mu`, `chain:2.mu`.
_OF_ONE_CHAIN = re.compile(r"(?i:chain[-_.: ]?(\d+)(\..+)?)|X?(\d+)(\.[^\W\d].*)")


def settled(draws: Draws, options: Options) -> Draws:
    """Give columns their roles if they have none yet, and apply the user's choices."""
    choices, source = options.choices, draws.provenance
    with blaming(next(iter(source.paths), None)):
        if cause := as_other_method(
            {*dict(source.set_aside), *(draws.names if source.naming else ())}
        ):
            raise InputError(cause)
        # Named arrays get their roles as they are read.
        draws = _with_roles(draws, choices.unmet_by({*dict(source.set_aside), *draws.stats}))
        if source.naming is Naming.TABLE:
            draws = _oriented(draws, choices.axes)
        if choices.split and choices.split != draws.n_chains:
            draws = _split(draws, choices.split, options)
        # A table is the one kind of source whose padding has had to wait for its statistics.
        if source.naming and source.chain_lengths:
            draws = without_padding(draws)
        return _repeated(draws, options) if COUNTS in draws.stats else draws


def _with_roles(draws: Draws, choices: Choices) -> Draws:
    if not (draws.provenance.naming or choices.counts or choices.log_weights):
        return draws
    shortest = draws.n_draws
    longest = shortest + max((rows.n_draws for rows in draws.surplus.values()), default=0)

    @cache
    def column(position: int) -> FloatArray:
        values = np.full((draws.n_chains, longest), np.nan)
        [values[:, :shortest]] = column_arrays(draws.store, position, position + 1)
        for chain, rows in draws.surplus.items():
            [[later]] = column_arrays(rows.store, position, position + 1)
            values[chain, shortest : shortest + len(later)] = later
        return values

    roles = assign_roles(draws.names, column, draws.provenance, choices)
    kept = np.delete(np.arange(draws.n_variables), roles.taken)

    def sorted_out(part: Draws, chains: slice, rows: slice) -> Draws:
        own = {key: each for key, each in part.stats.items() if key != "log_weight"}
        found = {key: column(position)[chains, rows] for key, position in roles.stats.items()}
        return (part.take(kept) if roles.taken else part).replace(
            stats=(own if choices.overrules_weights else part.stats) | found,
            provenance=roles.provenance,
        )

    surplus = {
        chain: sorted_out(rows, np.s_[chain : chain + 1], np.s_[shortest : shortest + rows.n_draws])
        for chain, rows in draws.surplus.items()
    }
    return sorted_out(draws, np.s_[:], np.s_[:shortest]).replace(surplus=surplus)


def _oriented(table: Draws, axes: Axes | None) -> Draws:
    """Read a table as an array, if its rows are not draws or its columns are not variables."""
    if axes is None:
        _refuse_a_column_for_each_chain(table.names)
    if axes in (None, ROWS_ARE_DRAWS):
        return table
    if table.n_chains > 1 or table.stats:
        raise InputError("--axes rearranges only one table of nothing but draws; leave it out")
    draws = from_arrays(table.to_numpy()[0], NO_CHOICES._replace(axes=axes))
    return draws.replace(provenance=replace(table.provenance, chain_lengths=()))


def _refuse_a_column_for_each_chain(names: tuple[str, ...]) -> None:
    if len(names) < 2 or not all(map(_OF_ONE_CHAIN.fullmatch, names)):
        return
    parts = [match for name in names if (match := _OF_ONE_CHAIN.fullmatch(name))]
    chains, variables = ({part[at] or part[at + 2] for part in parts} for at in (1, 2))
    if len(chains) > 1 and len(chains) * len(variables) == len(names):
        cure = "give --axes draw,chain, or " if len(variables) == 1 else ""
        raise InputError(
            f"each column seems to hold one chain; {cure}stack the chains, and number them in a "
            "column named chain. In R, save the array itself with saveRDS"
        )


def _split(draws: Draws, chains: int, options: Options) -> Draws:
    if draws.n_chains > 1 or draws.n_draws % chains:
        found = f"{counted(draws.n_chains, 'chain')} of {counted(draws.n_draws, 'draw')}"
        hint = "; if it is one chain, add --axes draw,variable" * draws.provenance.has_bare_axes
        raise InputError(f"it holds {found}, which --split cannot cut into {chains:,}{hint}")
    rows = np.arange(draws.n_draws).reshape(chains, -1)
    return draws.replace(
        arranged(draws.store, rows, options.block_bytes),
        stats={name: stat[0, rows] for name, stat in draws.stats.items()},
        provenance=replace(draws.provenance, chain_lengths=(rows.shape[1],) * chains),
        load_log_likelihood=draws.load_log_likelihood
        and (lambda: (whole := draws.log_likelihood()) and _split(whole, chains, options)),
        load_gradients=draws.load_gradients
        and partial(_split_gradients, draws.load_gradients, rows, options),
    )


def _split_gradients(load: LoadGradients, rows: Columns, options: Options) -> Gradients | None:
    cut = partial(arranged, rows=rows, block_bytes=options.block_bytes)
    whole = load()
    return whole and replace(whole, positions=cut(whole.positions), values=cut(whole.values))


def _repeated(draws: Draws, options: Options) -> Draws:
    """Take each row as often as its count says."""
    chains = [rows for at in range(draws.n_chains) if (rows := rows_from(0, draws, at, options))]
    with np.errstate(over="ignore"):
        total = float(sum(chain.stats[COUNTS].sum(dtype=float) for chain in chains))
    if np.isnan(total):
        raise InputError("a row has no repeat count")
    _limits.check_repeats(total, draws.n_variables, options.memory)
    parts = []
    for chain in chains:
        index = np.repeat(np.arange(chain.n_draws), chain.stats[COUNTS][0].astype(np.intp))
        stats = {name: stat[:, index] for name, stat in chain.stats.items() if name != COUNTS}
        store = PickedRows(chain.store, index[np.newaxis], options.block_bytes)
        parts.append(Draws(store, draws.name_source, stats=stats))
    lengths = tuple(part.n_draws for part in parts)
    provenance = replace(draws.provenance, chain_lengths=lengths, has_free_lengths=True)
    return combine(parts, options).replace(provenance=provenance, arrange=draws.arrange)
