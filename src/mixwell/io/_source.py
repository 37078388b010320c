"""Recognising a file's format by its content."""

import os
import re
from typing import NamedTuple

from mixwell._base.errors import ReadError
from mixwell._base.text import shorten
from mixwell.io._formats import (
    CODA,
    FORMATS,
    GETDIST,
    JSON,
    OTHER_PACKINGS,
    TABLE,
    ZARR,
    ZIP_START,
    binary_format,
)
from mixwell.io._header.getdist import files_beside
from mixwell.io._header.layout import Header
from mixwell.io._header.lines import content_start
from mixwell.io._header.parse import parse_header
from mixwell.io._header.stan import GENERATED
from mixwell.io._not_draws import as_summaries
from mixwell.io._streams import NotDrawsError, open_stream

_FIRST_BYTES = 8192
_UNREADABLE = {
    (
        b"CDF\x01",
        b"CDF\x02",
        b"CDF\x05",
    ): "it is NetCDF 3, which has no groups; save it as NetCDF 4",
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16 text; save it as UTF-8",
    OTHER_PACKINGS: "it is compressed, but not with gzip; unpack it",
}
_JSON = re.compile(rb'[\s\[]*+\{\s*+["}]')
_JSON_CHAINS = re.compile(rb'\s*+\[\s*+\{\s*+"(?:[^"\\]|\\.)*+"\s*+:\s*+\[')
CODA_ENTRY = re.compile(rb"([^\s\d#]\S*+)[ \t]++(\d{1,15})[ \t]++(\d{1,15})")
_CODA_CHAIN = re.compile(rb"\s*+(?:\d++[ \t]++[-+.\w]++[ \t\r]*+\n\s*+){3}")
_CODA_NAME = re.compile(
    r"(?:(?:chain\d+|coda\d+|codachain[^/]*)\.txt|\.out)(?:\.gz)?$", re.IGNORECASE
)
# Users add a suffix to JAGS's names, as in CODAchain1_trial.txt.
_CODA_PART = re.compile(
    r"(?:(?<=coda)(?:index|chain)(?:_?\d+)?([^/]*?)|(?:index|chain)?\d*)\.\w+(?:\.gz)?$",
    re.IGNORECASE,
)


class Source(NamedTuple):
    """A file, or a Zarr folder, of a known format."""

    path: str
    format: str
    size: int = 0
    is_gzipped: bool = False
    header: Header | None = None

    @property
    def text_header(self) -> Header:
        assert self.header is not None
        return self.header


def identify(path: str) -> Source:
    """Read as little of a file as tells its format."""
    if os.path.isdir(path) and is_zarr_folder(path):  # noqa: PTH112
        return Source(path, ZARR)
    with open_stream(path) as stream:
        head = stream.read(_FIRST_BYTES)
        size = stream.size
        if format := _binary_format(path, head):
            if stream.is_gzipped and not FORMATS[format].unpacks_itself:
                raise ReadError(path, f"it is {format} inside gzip; unpack it first")
            return Source(path, format, size, stream.is_gzipped)
        check_is_text(path, head)
        if format := _other_text_format(path, head):
            return Source(path, format, size, stream.is_gzipped)
        is_whole = False
        while not (header := parse_header(path, head, is_whole=is_whole)):
            more = stream.read(min(7 * len(head), 32 << 20))
            head, is_whole = head + more, not more
        return Source(path, header.format, size, stream.is_gzipped, header)


def is_zarr_folder(path: str) -> bool:
    names = ("zarr.json", ".zgroup", ".zarray")
    return any(os.path.exists(os.path.join(path, name)) for name in names)  # noqa: PTH110, PTH118


def check_is_text(path: str, head: bytes) -> None:
    for signatures, cause in _UNREADABLE.items():
        if head.startswith(signatures):
            raise ReadError(path, cause)
    if head.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")):
        raise NotDrawsError(path, "it is a pickle, which is never loaded as it can run code")
    if b"\0" in head[:_FIRST_BYTES]:
        raise ReadError(path, "it holds binary data in no format that mixwell reads")
    if b"\n" not in head and b"\r" in head[:-1]:
        raise ReadError(path, "its lines end in a bare carriage return; save it with LF or CRLF")


def is_coda_index(head: bytes) -> bool:
    """Tell whether the first few lines each hold a name and two line numbers."""
    lines = head[content_start(head) :].strip().split(b"\n", 3)[:3]
    return all(CODA_ENTRY.fullmatch(line.strip()) for line in lines if line.strip()) and any(lines)


def coda_stem(path: str) -> str:
    """Return what the paths of a CODA index and its chains have in common."""
    return _CODA_PART.sub(r"\1", path)


def is_generated(source: Source) -> bool:
    """Tell whether a file holds Stan's standalone generated quantities."""
    return bool(source.header and source.header.run and source.header.run.method == GENERATED)


def side_files(path: str, format: str) -> tuple[str, ...]:
    """List the files that hold no draws, but that the reader of this one opens."""
    return files_beside(path) if format == GETDIST else ()


def why_not_a_chain(header: Header) -> str | None:
    """Explain what else a text file is, if it is not a chain."""
    if header.run and header.run.method == GENERATED:
        return f"it is the output of Stan's {GENERATED} method; give it with the chains of its fit"
    if header.run and header.run.method != "sample":
        method = shorten(header.run.method, 30)
        return f"it is the output of Stan's {method} method, not MCMC draws (method = sample)"
    if header.run and header.layout.is_stan_diagnostics:
        return "it is Stan's diagnostic_file of momenta and gradients; give the output file"
    return as_summaries(header.layout.columns) if header.format == TABLE else None


def _binary_format(path: str, head: bytes) -> str | None:
    if head.startswith(ZIP_START):
        from mixwell.io._archives import zip_format

        return zip_format(path)
    return binary_format(path, head)


def _other_text_format(path: str, head: bytes) -> str | None:
    head = head[content_start(head) :]
    if head.startswith(b"#"):
        return None
    if _JSON_CHAINS.match(head):
        return JSON
    if _JSON.match(head):
        raise NotDrawsError(path, "it is JSON, but not a list of chains")
    # By content alone, a CODA chain is any table of two columns.
    if is_coda_index(head) or (_CODA_NAME.search(path) and _CODA_CHAIN.match(head)):
        return CODA
    return None
