"""What one file is, going by its first bytes."""

import os
import re
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from mixwell._base.errors import MissingExtraError, ReadError
from mixwell._base.extras import require
from mixwell.io import _formats
from mixwell.io._file_names import Name, parse_name, shape_of, suffix_of
from mixwell.io._header import dialect
from mixwell.io._header.parse import starts_like_a_trace_log
from mixwell.io._header.stan import Run
from mixwell.io._source import Source, coda_stem, identify, why_not_a_chain
from mixwell.io._streams import NotDrawsError, library_errors, open_stream

_PEEK_BYTES = 1 << 20
_OUR_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:path|variable),[^\n]*,schema[,\r\n]"
    rb"|[^\n]*variable,fits,passed,unreadable,pass_rate,"
)
_OUR_COLUMNS = ({"path", "fingerprint", "schema"}, {"variable", "fits", "passed", "pass_rate"})


class Kind(Enum):
    """Each value is the reason that is given if such a file is in no fit."""

    DECLARED = "draws"
    PLAIN = "plain numbers beside a fit"
    BROKEN = "damaged"
    UNCLEAR = "empty or damaged, with a suffix that no fit beside it has"
    NOT_MCMC = "not MCMC draws"  # Worth refusing aloud only if the folder has no fit.
    SIDE = "not draws"
    OURS = "written by mixwell"


class Content(NamedTuple):
    """The part of `Found` that takes opening the file."""

    kind: Kind
    format: str = ""
    is_whole: bool = False
    run: Run | None = None
    columns: int = 0
    source: Source | None = None


class Found(NamedTuple):
    path: str
    name: Name
    kind: Kind
    format: str = ""
    is_whole: bool = False
    """It may hold several chains, and so be a fit by itself."""
    run: Run | None = None
    columns: int = 0
    """A digest of the names in a text file's header."""
    source: Source | None = None
    """None if another machine opened the file."""


def examine(path: str, relative_name: str, r_fits: set[str], known: Content | None) -> Found:
    """`relative_name` includes any folder that the file has as one of several chains.

    `r_fits` gathers the shapes of the names of the folder's fits from R.
    """
    kind, format, is_whole, run, columns, source = known or _content_of(path, r_fits)
    name = parse_name(
        f"{coda_stem(relative_name)}chain0.txt" if format == _formats.CODA else relative_name
    )
    return Found(path, name, kind, format, is_whole and not name.is_chain, run, columns, source)


def content_from_afar(path: str) -> Content | None:
    """Open a file for another machine. None leaves it to that one, which might see it otherwise.

    A worker may lack a mount or a library, and what an R file is depends on its namesakes.
    """
    content = _content_of(path, None)
    is_unsure = content.kind in (Kind.BROKEN, Kind.UNCLEAR, Kind.OURS)
    lacks_library = content.kind is Kind.DECLARED and not content.format
    if is_unsure or lacks_library or content.format == _formats.R:
        return None
    return content._replace(source=None)


def _content_of(path: str, r_fits: set[str] | None) -> Content:
    try:
        source = identify(path)
        if source.format != _formats.STAN and is_our_output(path):
            return Content(Kind.OURS)
        kind, is_whole = _nature_of(source, r_fits)
    except MissingExtraError:
        return Content(Kind.DECLARED, is_whole=True)
    except ReadError as error:
        return Content(Kind.OURS if is_our_output(path) else _kind_of_refused(error))
    run, columns = (header.run, header.layout.digest) if (header := source.header) else (None, 0)
    return Content(kind, source.format, is_whole, run, columns, source)


def _nature_of(source: Source, r_fits: set[str] | None) -> tuple[Kind, bool]:
    """Tell whether a file says that it holds draws, and whether it may hold several chains."""
    if header := source.header:
        if why_not_a_chain(header):
            return Kind.NOT_MCMC if header.run else Kind.SIDE, False
        if header.is_ragged and not _formats.is_expected_name(source.path):
            return Kind.SIDE, False
        layout = header.layout
        # A console log's `Chain 1 Iteration: 100` reads as a column of chains among words.
        is_whole = "chain" in layout.fields.keys
        is_declared = is_whole and not (layout.fields.text and layout.separator == " ")
        is_declared |= header.format != _formats.TABLE or "lp__" in layout.columns
    elif source.format == _formats.PARQUET:
        from mixwell.io._arrow import has_chain_column

        is_declared = is_whole = has_chain_column(source.path)
    elif source.format in (_formats.NPY, _formats.NPZ):
        from mixwell.io._numpy import holds_one_chain

        is_declared, is_whole = False, not holds_one_chain(source)
    elif source.format == _formats.R:
        return Kind.DECLARED if r_fits is None else _kind_of_r_file(source, r_fits), True
    else:
        is_declared, is_whole = True, source.format != _formats.CODA
    return Kind.DECLARED if is_declared else Kind.PLAIN, is_whole


def _kind_of_r_file(source: Source, r_fits: set[str]) -> Kind:
    """Only the end of an R file gives its class, so a fit's namesakes are taken for fits unread."""
    from mixwell.io._r import declares_draws

    if (shape := shape_of(source.path)) not in r_fits:
        try:
            if not declares_draws(source):
                return Kind.PLAIN
        except NotDrawsError:
            return Kind.NOT_MCMC
        except ReadError:
            # It gets a row, which says what is wrong with it.
            return Kind.DECLARED
        r_fits.add(shape)
    return Kind.DECLARED


def _kind_of_refused(error: ReadError) -> Kind:
    head = b""
    with suppress(ReadError), open_stream(error.path) as stream:
        head = stream.read(_PEEK_BYTES)
    # A run that died before its first draw leaves a header at most.
    if _formats.is_expected_name(error.path):
        is_other_data = b"\n" in head.strip() or not head.isascii()
        return Kind.NOT_MCMC if is_other_data and isinstance(error, NotDrawsError) else Kind.BROKEN
    if starts_like_a_trace_log(head):
        return Kind.BROKEN
    is_illegible = not head or b"\0" in head or head.startswith(_formats.OTHER_PACKINGS)
    return Kind.UNCLEAR if is_illegible and not isinstance(error, NotDrawsError) else Kind.SIDE


def is_our_output(path: str) -> bool:
    """Recognise a table from `mixwell summary` or `mixwell batch`, even as a shell begins it."""
    with suppress(OSError, ReadError, MissingExtraError):
        if (status := os.stat(path)).st_size == 0:  # noqa: PTH116
            return os.path.samestat(status, os.fstat(1))
        if suffix_of(path) == "parquet":
            with library_errors(path, _formats.PARQUET):
                columns = require("pyarrow.parquet", "io", "Parquet").read_schema(path).names
            return any(ours.issubset(columns) for ours in _OUR_COLUMNS)
        with open_stream(path) as stream:
            return bool(_OUR_HEADER.match(stream.read(4096)))
    return False


def first_chain_label(found: Found) -> str | None:
    """Give the chain of a text table's first row."""
    if not found.columns:
        return None
    with suppress(ReadError, LookupError), open_stream(found.path) as stream:
        if header := (found.source or identify(found.path)).header:
            row = stream.read(header.offset + _PEEK_BYTES)[header.offset :].partition(b"\n")[0]
            cells = dialect.split(row.decode(errors="replace").rstrip(), header.layout.separator)
            return cells[header.layout.fields.keys["chain"]]
    return None
