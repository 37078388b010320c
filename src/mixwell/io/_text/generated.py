"""Stan's standalone generated quantities, which hold a row for each draw of a fit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.text import counted, some_of
from mixwell._draws.draws import Draws
from mixwell._draws.store import JoinedStore, Store
from mixwell.io._columns import stan_names
from mixwell.io._formats import PACKED_SUFFIX
from mixwell.io._options import Options
from mixwell.io._source import Source
from mixwell.io._stores import StackedStore
from mixwell.io._text.body import Body
from mixwell.io._text.rows import padded_store

_PREFIX_OF_NAMESAKES = "gq/"


def sets_for(
    chains: Sequence[Source], files: Sequence[Source]
) -> tuple[list[list[Source]], list[str]]:
    """Sort the files into sets with one for each chain, and note those that make no whole set."""
    by_columns: dict[tuple[str, ...], list[Source]] = {}
    for file in files:
        by_columns.setdefault(tuple(file.text_header.layout.columns), []).append(file)
    sets, notes = [], []
    for alike in by_columns.values():
        if matched := _in_order_of(chains, alike):
            sets.append(matched)
        else:
            notes.append(
                f"The generated quantities in {some_of([_name(file.path) for file in alike])} "
                f"were left out, since the fit has {counted(len(chains), 'chain')} "
                "and each needs one such file."
            )
    return sets, notes


def _in_order_of(chains: Sequence[Source], files: list[Source]) -> list[Source]:
    """Match files by the draws that they name, or else take them in the order given."""
    runs = [(file.text_header.run, file) for file in files]
    by_input = {_name(run.fitted_params): file for run, file in runs if run}
    names = [_name(chain.path) for chain in chains]
    if (
        len(set(names)) == len(names)
        and len(by_input) == len(files)
        and by_input.keys() >= set(names)
    ):
        return [by_input[name] for name in names]
    return files if len(files) == len(chains) else []


def _name(path: str) -> str:
    return PACKED_SUFFIX.sub("", PurePath(path).name)


def joined(draws: Draws, chains: Sequence[Body], files: Sequence[Body], options: Options) -> Draws:
    """Add the columns of one set of files to the draws of `chains`."""
    stores = [_rows_for(chain, file, options) for chain, file in zip(chains, files, strict=True)]
    names = list(draws.names)
    taken = set(names)
    layout = files[0].header.layout
    for name in stan_names(layout.names):
        while name in taken:
            name = _PREFIX_OF_NAMESAKES + name
        taken.add(name)
        names.append(name)
    columns = np.arange(len(layout.names))

    def widened(part: Draws, extra: Sequence[Store]) -> Store:
        return JoinedStore(
            [part.store, StackedStore(extra, [columns] * len(extra), options.block_bytes)]
        )

    beyond = (slice(None), slice(draws.n_draws, None))
    surplus = {
        chain: rows.replace(widened(rows, [stores[chain].window(*beyond)]), names)
        for chain, rows in draws.surplus.items()
    }
    paths = (*draws.provenance.paths, *(file.path for file in files))
    provenance = replace(draws.provenance, paths=paths)
    return draws.replace(widened(draws, stores), names, provenance=provenance, surplus=surplus)


def _rows_for(chain: Body, file: Body, options: Options) -> Store:
    """Return the rows of `file` that belong to the draws. They may also cover saved warm-up."""
    extra = file.rows.count - chain.rows.count
    if extra not in (0, chain.warmup_rows) or not file.header.layout.names:
        raise ReadError(
            file.path,
            f"it holds {counted(file.rows.count, 'row')} of generated quantities, but {chain.path} "
            f"holds {counted(chain.rows.count, 'draw')}; generate them again, or leave it out",
        )
    return padded_store([file.rows], options.block_bytes).window(slice(None), slice(extra, None))
