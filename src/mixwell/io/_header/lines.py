"""The lines at the start of a text file that hold more than comments and padding."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

from mixwell._base.errors import ReadError
from mixwell.io import _limits

# Whole lines that are comments or hold nothing, as the compiled parser defines them.
SKIPPED_LINES = re.compile(rb'(?:[ \t\r",;|]*+(?:#[^\n]*+)?\n)*+')
STAN_SIGN = b"stan_version_major"
SAMPLE_BYTES = 256 << 10


class Line(NamedTuple):
    text: str
    start: int
    end: int


def content_start(head: bytes) -> int:
    return len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0


def content_lines(path: str, head: bytes, is_whole: bool) -> Iterator[Line]:
    position = content_start(head)
    if is_whole and STAN_SIGN not in head[:1000]:
        head += b"\n"
    while skipped := SKIPPED_LINES.match(head, position):
        start = skipped.end()
        end = head.find(b"\n", start) + 1
        if start - position > _limits.MAX_PREAMBLE_BYTES:
            size = _limits.MAX_PREAMBLE_BYTES >> 20
            raise ReadError(path, f"it starts with more than {size} MiB of comments or blank lines")
        if (length := (end or len(head)) - start) > _limits.MAX_LINE_BYTES:
            _limits.check_line(path, length, head.count(b"\n", 0, start) + 1)
        if not end:
            return
        yield Line(head[start:end].decode(errors="backslashreplace").rstrip("\r\n"), start, end)
        position = end
