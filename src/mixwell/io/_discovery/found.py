"""What one file is, going by its first bytes."""

import os
import re
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from mixwell._base.errors import MissingExtraError, ReadError
from mixwell._base.extras import require
from mixwell.io._discovery.names import CHAIN_IN_NAME, suffix_of
from mixwell.io._formats import (
    CODA,
    NPY,
    NPZ,
    OTHER_PACKINGS,
    PARQUET,
    STAN,
    TABLE,
    R,
    is_expected_name,
)
from mixwell.io._header import dialect
from mixwell.io._header.layout import Header
from mixwell.io._header.parse import starts_like_a_trace_log
from mixwell.io._header.stan import Run
from mixwell.io._source import Source, identify, why_not_a_chain
from mixwell.io._streams import NotDrawsError, library_errors, open_stream

_PEEK_BYTES = 1 << 20
_DRAWS_IN_NAME = re.compile(r"chain|draws|samples|trace|posterior|mcmc", re.IGNORECASE)
INPUT_IN_NAME = re.compile(r"data|input|truth|true|obs|init", re.IGNORECASE)
_OUR_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?:path|variable),[^\n]*,schema[,\r\n]")

NOT_DRAWS = "not draws"


class Kind(Enum):
    CHAINS = auto()  # Some or all of a fit's chains, to be grouped with its namesakes.
    FIT = auto()  # A whole fit.
    OBJECT = auto()  # A saved object, which is a whole fit or anything else.
    NUMBERS = auto()  # A table or array with no sign of being draws.
    WORDS = auto()  # Numbers among words, as in a sampler's console output.
    BROKEN = auto()
    UNCLEAR = auto()  # Empty or damaged, under a name that a console log may have too.
    NOT_MCMC = auto()  # Worth refusing aloud only if the folder has no fit.
    SIDE = auto()
    OURS = auto()


_REASONS = {
    Kind.NUMBERS: "with numbers but no sign of draws",
    Kind.OBJECT: "saved from R, beside other draws",
    Kind.UNCLEAR: "empty or damaged, and not named like draws",
    Kind.OURS: "written by mixwell",
}


class Found(NamedTuple):
    path: str
    kind: Kind
    source: Source | None = None

    @property
    def header(self) -> Header | None:
        return self.source.header if self.source else None

    @property
    def run(self) -> Run | None:
        return self.header.run if self.header else None

    @property
    def reason(self) -> str:
        """Why it is left out, if it is in no fit."""
        return _REASONS.get(self.kind, NOT_DRAWS)


def examine(path: str, relative_name: str) -> Found:
    """`relative_name` includes any folder that the file has as one of several chains."""
    name = relative_name.rpartition("/")[2]
    try:
        source = identify(path)
    except MissingExtraError:
        return Found(path, Kind.FIT)
    except ReadError as error:
        return Found(path, Kind.OURS if is_our_output(path) else _kind_of_refused(error, name))
    if source.format != STAN and is_our_output(path):
        return Found(path, Kind.OURS, source)
    kind = _kind_of(source, name)
    is_one_chain = kind is Kind.FIT and CHAIN_IN_NAME.search(relative_name)
    return Found(path, Kind.CHAINS if is_one_chain else kind, source)


def is_our_output(path: str) -> bool:
    """Recognise a table from `mixwell summary` or `mixwell batch`, even as a shell begins it."""
    with suppress(OSError, ReadError, MissingExtraError):
        if (status := os.stat(path)).st_size == 0:  # noqa: PTH116
            return os.path.samestat(status, os.fstat(1))
        if suffix_of(path) == "parquet":
            with library_errors(path, PARQUET):
                columns = require("pyarrow.parquet", "io", "Parquet").read_schema(path).names
            return {"path", "fingerprint", "schema"} <= set(columns)
        with open_stream(path) as stream:
            return bool(_OUR_HEADER.match(stream.read(4096)))
    return False


def first_chain_label(found: Found) -> str | None:
    """Give the chain of a table's first row, if the table has a column of chains."""
    if not (header := found.header) or (place := header.layout.roles.keys.get("chain")) is None:
        return None
    with suppress(ReadError, IndexError), open_stream(found.path) as stream:
        row = stream.read(header.offset + _PEEK_BYTES)[header.offset :].partition(b"\n")[0]
        return dialect.split(row.decode(errors="replace").rstrip(), header.layout.separator)[place]
    return None


def _kind_of_refused(error: ReadError, name: str) -> Kind:
    if is_expected_name(name):
        is_other_data = isinstance(error, NotDrawsError) and not _DRAWS_IN_NAME.search(name)
        return Kind.NOT_MCMC if is_other_data else Kind.BROKEN
    if isinstance(error, NotDrawsError) and suffix_of(name) == "json":
        return Kind.SIDE
    try:
        with open_stream(error.path) as stream:
            head = stream.read(_PEEK_BYTES)
    except ReadError:
        return Kind.UNCLEAR
    # A run that died before its first sample has the same suffix as a console log.
    if starts_like_a_trace_log(head):
        return Kind.BROKEN
    is_illegible = not head or b"\0" in head or head.startswith(OTHER_PACKINGS)
    return Kind.UNCLEAR if is_illegible else Kind.SIDE


def _kind_of(source: Source, name: str) -> Kind:
    header = source.header
    if header and why_not_a_chain(header):
        return Kind.NOT_MCMC if header.run else Kind.SIDE
    if header and header.format == TABLE:
        return _kind_of_table(header, name)
    if source.format == R:
        return Kind.SIDE if INPUT_IN_NAME.search(name.rpartition(".")[0]) else Kind.OBJECT
    if header or source.format == CODA or CHAIN_IN_NAME.search(name):
        return Kind.CHAINS
    if source.format in (NPY, NPZ) and not _DRAWS_IN_NAME.search(name):
        return Kind.NUMBERS
    if source.format == PARQUET and not _DRAWS_IN_NAME.search(name):
        from mixwell.io._arrow import has_chain_column

        return Kind.FIT if has_chain_column(source.path) else Kind.NUMBERS
    return Kind.FIT


def _kind_of_table(header: Header, name: str) -> Kind:
    has_chains = "chain" in header.layout.roles.keys
    is_wordy = header.layout.roles.notes and (header.layout.separator == " " or not has_chains)
    if (is_wordy or header.is_ragged) and not is_expected_name(name):
        return Kind.WORDS
    if has_chains:
        return Kind.FIT
    is_draws = "lp__" in header.layout.columns or _DRAWS_IN_NAME.search(name)
    return Kind.CHAINS if is_draws else Kind.NUMBERS
