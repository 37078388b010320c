"""CODA files from JAGS and BUGS: an index, and a file for each chain."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.text import counted, shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.names import repeated
from mixwell._draws.provenance import Provenance
from mixwell.io import _limits
from mixwell.io._columns import Roles
from mixwell.io._discovery import list_folder
from mixwell.io._formats import CODA, TABLE
from mixwell.io._header.layout import Layout
from mixwell.io._header.parse import Header, content_start
from mixwell.io._options import Options
from mixwell.io._source import CODA_ENTRY, Source, coda_stem, identify, is_coda_index
from mixwell.io._streams import open_stream, system_error
from mixwell.io._text.body import Body
from mixwell.io._text.load import load


class _Entry(NamedTuple):
    name: str
    first: int
    last: int

    @property
    def draws(self) -> int:
        return self.last - self.first + 1


def read(sources: Sequence[Source], options: Options) -> Draws:
    index, chains = _index_and_chains(sources)
    entries = _read_index(index.path)
    in_memory = replace(options, memory=1 << 62)
    bodies = load([_with_header(source) for source in chains], in_memory)
    # A sampler ends every line. Without that the last number may be cut, and would still parse.
    cut = [b for b in bodies if b.ends_without_newline and b.rows.count == entries[-1].last]
    lengths = tuple(entries[0].draws - (body in cut) for body in bodies)
    values = np.stack([_chain_values(body, index.path, entries) for body in bodies])
    provenance = Provenance(
        CODA,
        (index.path, *(source.path for source in chains)),
        chain_lengths=lengths,
        incomplete=tuple(f"{body.path} ends in the middle of line {body.lines:,}" for body in cut),
        warmup_unmarked=True,
    )
    if min(lengths) == 0:
        raise ReadError(cut[0].path, "it ends in the middle of its only draw")
    whole = values[:, :, : min(lengths)].transpose(0, 2, 1)
    return Draws(whole, [entry.name for entry in entries], provenance=provenance)


def _index_and_chains(sources: Sequence[Source]) -> tuple[Source, list[Source]]:
    """Sort out the files, and look beside them for the index or the chains if either is missing."""
    indexes, chains = _split(sources)
    if not indexes or not chains:
        given = Path(sources[0].path)
        try:
            paths, _ = list_folder(str(given.parent))
        except OSError as error:
            raise system_error(str(given.parent), error) from None
        stem = coda_stem(given.name)
        beside = _split([identify(path) for path in paths if coda_stem(Path(path).name) == stem])
        indexes, chains = indexes or beside[0], chains or beside[1]
    if not indexes:
        raise ReadError(chains[0].path, "it is a CODA chain, but there is no index file beside it")
    if not chains:
        raise ReadError(
            indexes[0].path, "it is a CODA index, but there are no chain files beside it"
        )
    if len(indexes) > 1:
        raise ReadError(indexes[1].path, "it is a second CODA index; give the files of one fit")
    return indexes[0], chains


def _split(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    indexes = [source for source in sources if is_coda_index(_head(source.path))]
    return indexes, [source for source in sources if source not in indexes]


def _head(path: str, size: int = 1000) -> bytes:
    with open_stream(path) as stream:
        return stream.read(size)


def _with_header(source: Source) -> Source:
    layout = Layout(("the iteration", "the draw"), Roles((0, 1), {}, {}), " ", ".")
    start = content_start(_head(source.path))
    return replace(source, header=Header(TABLE, layout, start, 0, has_names=False))


def _read_index(path: str) -> list[_Entry]:
    text = _head(path, _limits.MAX_INDEX_BYTES + 1)
    if len(text) > _limits.MAX_INDEX_BYTES:
        raise ReadError(
            path, f"it is over the limit of {_limits.MAX_INDEX_BYTES >> 20} MiB for an index"
        )
    entries: list[_Entry] = []
    for number, line in enumerate(text[content_start(text) :].split(b"\n"), 1):
        if not line.strip():
            continue
        if not (match := CODA_ENTRY.fullmatch(line.strip())):
            raise ReadError(path, "it does not give a name, a first line and a last line", number)
        entry = _Entry(match[1].decode(errors="backslashreplace"), int(match[2]), int(match[3]))
        _check_entry(path, number, entry, entries[-1] if entries else None)
        entries.append(entry)
    if clashes := repeated(entry.name for entry in entries):
        raise ReadError(path, f"it lists {some_of(clashes)} more than once")
    return entries


def _check_entry(path: str, line: int, entry: _Entry, previous: _Entry | None) -> None:
    name = shorten(entry.name, 40)
    if entry.draws < 1 or entry.first <= (previous.last if previous else 0):
        raise ReadError(path, f"the lines of {name} run backwards or overlap others", line)
    if previous and entry.draws != previous.draws:
        raise ReadError(
            path,
            f"{name} has {counted(entry.draws, 'draw')} per chain, "
            f"but {shorten(previous.name, 40)} has {previous.draws:,}; "
            "monitor them alike, or give each length its own index",
            line,
        )


def _chain_values(body: Body, index_path: str, entries: Sequence[_Entry]) -> FloatArray:
    """Return one chain as a (variable, draw) array."""
    if body.rows.count < entries[-1].last:
        raise ReadError(
            body.path,
            f"it ends after {counted(body.rows.count, 'row')}, "
            f"but {index_path} lists {entries[-1].last:,}",
        )
    rows = body.rows.drain()
    values = np.empty((len(entries), entries[0].draws))
    for entry, out in zip(entries, values, strict=True):
        iterations, out[:] = rows[entry.first - 1 : entry.last].T
        if not (np.diff(iterations) > 0).all():
            raise ReadError(
                body.path,
                f"the iterations of {shorten(entry.name, 40)} do not increase, "
                f"so the file does not match {index_path}",
            )
    return values
