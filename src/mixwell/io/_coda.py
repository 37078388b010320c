"""CODA files from JAGS and BUGS: an index, and a file for each chain."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.text import counted, shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.names import repeated
from mixwell._draws.provenance import Provenance
from mixwell._draws.unequal import cut_to_shortest
from mixwell.io import _limits
from mixwell.io._columns import Fields
from mixwell.io._discovery.listing import list_folder
from mixwell.io._formats import CODA, TABLE
from mixwell.io._header.layout import Header, Layout
from mixwell.io._header.lines import content_start
from mixwell.io._options import Options
from mixwell.io._source import CODA_ENTRY, Source, coda_stem, identify, is_coda_index
from mixwell.io._streams import open_stream
from mixwell.io._text.body import Body
from mixwell.io._text.load import load

_POOLED_NAME = re.compile(r"(.*)(?:index|chain)0\.txt(?:\.gz)?", re.DOTALL)


class _Entry(NamedTuple):
    name: str
    first: int
    last: int

    @property
    def draws(self) -> int:
        return self.last - self.first + 1


def read(sources: Sequence[Source], options: Options) -> Draws:
    indexes, chains, pooled = _sorted_out(sources)
    index, entries = indexes[0], _read_index(indexes[0].path)
    # OpenBUGS users save the index again with each chain.
    for other in indexes[1:]:
        if _read_index(other.path) != entries:
            raise ReadError(
                other.path,
                f"it is a CODA index that differs from {index.path}; give one fit's files",
            )
    in_memory = options._replace(memory=1 << 62)
    bodies = load([_with_header(source) for source in chains], in_memory)
    # A sampler ends every line. Without that the last number may be cut, and would still parse.
    cut = [b for b in bodies if b.ends_without_newline and b.rows.count == entries[-1].last]
    lengths = tuple(entries[0].draws - (body in cut) for body in bodies)
    values = np.stack([_chain_values(body, index.path, entries) for body in bodies])
    provenance = Provenance(
        CODA,
        tuple(source.path for source in (*indexes, *chains)),
        stopped_short=tuple(
            f"{body.path} has no line break after its last row, which was left out" for body in cut
        ),
        warmup_unmarked=True,
        notes=(f"Monitors pooled over chains were left out: {some_of(pooled)}.",) if pooled else (),
    )
    if min(lengths) == 0:
        raise ReadError(cut[0].path, "it ends in the middle of its only draw")
    names = [entry.name for entry in entries]
    return cut_to_shortest(Draws(values.transpose(0, 2, 1), names, provenance=provenance), lengths)


def _sorted_out(sources: Sequence[Source]) -> tuple[list[Source], list[Source], list[str]]:
    """Return the indexes, the chains, and the names of the files of pooled monitors.

    If either the index or the chains are missing, they are sought beside the files given.
    """
    indexes, chains = _split(sources)
    if not indexes or not chains:
        given = Path(sources[0].path)
        paths = list_folder(str(given.parent)).files
        stem = coda_stem(given.name)
        beside = _split([identify(path) for path in paths if coda_stem(Path(path).name) == stem])
        indexes, chains = indexes or beside[0], chains or beside[1]
    if not indexes:
        raise ReadError(chains[0].path, "it is a CODA chain, but there is no index file beside it")
    pooled = [source for source in (*indexes, *chains) if _is_pooled(source.path)]
    if all(source in pooled for source in sources):
        # Only these were asked for.
        pooled = [source for source in (*indexes, *chains) if source not in pooled]
    kept = [[source for source in files if source not in pooled] for files in (indexes, chains)]
    if not all(kept):
        lack = "are no chain files" if kept[0] else "is no index of the chains"
        raise ReadError(indexes[0].path, f"it is a CODA index, but there {lack} beside it")
    return kept[0], kept[1], [Path(each.path).name for each in pooled if _is_pooled(each.path)]


def _is_pooled(path: str) -> bool:
    """JAGS writes monitors that pool the chains, such as pD, as chain 0 with an index 0."""
    if not (name := _POOLED_NAME.fullmatch(path)):
        return False
    return any(Path(f"{name[1]}index0.txt{packing}").exists() for packing in ("", ".gz"))


def _split(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    indexes = [source for source in sources if is_coda_index(_head(source.path))]
    return indexes, [source for source in sources if source not in indexes]


def _head(path: str, size: int = 1000) -> bytes:
    with open_stream(path) as stream:
        return stream.read(size)


def _with_header(source: Source) -> Source:
    layout = Layout(("the iteration", "the draw"), Fields((0, 1), {}, {}), " ", ".")
    start = content_start(_head(source.path))
    return source._replace(header=Header(TABLE, layout, start, 0, has_names=False))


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
