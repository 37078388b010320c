"""From the chains or the table that an R object holds to `Draws`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Naming, Provenance
from mixwell.io._columns import Fields, has_chain_name, stan_fields
from mixwell.io._combine import combine
from mixwell.io._limits import check_columns
from mixwell.io._options import Options
from mixwell.io._r.chains import Chain, from_matrix
from mixwell.io._r.classes import SAVE_THE_FIT, Fit
from mixwell.io._r.content import Content, ContentStore
from mixwell.io._r.objects import RObject
from mixwell.io._tables import from_columns


def to_draws(fit: Fit, content: Content, options: Options) -> Draws:
    if fit.table is not None:
        return _from_table(fit.table, fit.provenance, options)
    first = fit.chains[0]
    if all(each.length == first.length and each.names == first.names for each in fit.chains):
        return _from_chains(fit.chains, content, fit.provenance, options)
    parts = [_from_chains([each], content, fit.provenance, options) for each in fit.chains]
    joined = combine(parts, options)
    lengths = joined.provenance.chain_lengths
    return joined.replace(provenance=replace(parts[0].provenance, chain_lengths=lengths))


def _from_chains(
    chains: Sequence[Chain], content: Content, provenance: Provenance, options: Options
) -> Draws:
    names, length = chains[0].names, chains[0].length
    check_columns(provenance.paths[0], len(names))
    starts = np.stack([chain.starts for chain in chains], axis=1)
    store = ContentStore(content, starts, length, options.block_bytes)
    # A Stan fit keeps its sampler's statistics apart, under the same names as its CSV files.
    fields = (
        stan_fields(names) if provenance.sampler == "stan" else Fields(range(len(names)), {}, {})
    )
    stats = store.load(np.array(list(fields.stats.values()), np.intp))
    if not fields.variables:
        raise InputError(f"it holds no variables, only {some_of(names, 5)}")
    return Draws(
        store.subset(np.array(fields.variables), slice(None)),
        [names[at] or f"var_{at}" for at in fields.variables],
        stats=dict(zip(fields.stats, stats.transpose(2, 0, 1), strict=True)),
        provenance=replace(
            provenance, naming=Naming.DECLARED, chain_lengths=(length,) * len(chains)
        ),
    )


def _from_table(table: RObject, provenance: Provenance, options: Options) -> Draws:
    texts: dict[int, Sequence[str | None]] = {}
    if table.is_list:
        names, starts, lengths = table.names, [], set()
        for place, (name, column) in enumerate(zip(names, table.items(), strict=False)):
            if column.is_list or len(column.shape) > 1:
                raise InputError(f"its column {some_of([name])} holds lists or a matrix; spread it")
            if column.is_text or column.attribute("levels"):
                texts[place] = _cells(column)
            starts.append(0 if place in texts else column.start_of_doubles())
            lengths.add(len(texts[place]) if place in texts else column.length)
        if len(lengths) != 1 or len(names) != table.item_count:
            raise InputError("it has no variables, or they differ in length")
        columns = Chain(names, np.array(starts), lengths.pop())
    else:
        columns = from_matrix(table)
    check_columns(provenance.paths[0], len(columns.names))
    store = ContentStore(
        table.content, columns.starts[:, None], columns.length, options.block_bytes
    )

    def numbers(positions: Sequence[int]) -> FloatArray:
        return np.asarray(store.load(np.array(positions, np.intp))[0].T)

    if not options.choices.split and _may_pool_chains(table, columns.names):
        raise InputError(
            f"its rows may be several chains, and shuffled; {SAVE_THE_FIT}, "
            "or give --split if they are chains laid end to end"
        )
    if "draws_df" in table.classes:
        provenance = replace(provenance, naming=Naming.DECLARED)
    return from_columns(
        columns.names, texts, columns.length, numbers, texts.__getitem__, provenance, options
    )


def _may_pool_chains(table: RObject, names: Sequence[str]) -> bool:
    """Recognise what as.matrix, rstan::extract and JAGS's sims.matrix make of a fit."""
    # Neither keeps the sampler's statistics, as a CSV file of one chain does.
    if has_chain_name(names) or "accept_stat__" in names:
        return False
    is_rstan = "lp__" in names or "parameters" in table.attribute("dimnames").names
    return is_rstan or (not table.is_list and "deviance" in names)


def _cells(column: RObject) -> Sequence[str | None]:
    if column.is_text:
        return column.text()
    levels = column.attribute("levels").text()
    return [
        levels[int(code) - 1] if 1 <= code <= len(levels) else None for code in column.numbers()
    ]
