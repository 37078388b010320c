"""Recognising a text file from its first lines, and finding where its rows start."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mixwell._base.errors import InputError, ReadError
from mixwell._base.text import shorten
from mixwell.io import _limits
from mixwell.io._columns import STEP_NAMES, NoNumbersError, stan_roles, table_roles, unnamed
from mixwell.io._formats import STAN, TABLE, TRACE_LOG
from mixwell.io._header import dialect
from mixwell.io._header.layout import Layout
from mixwell.io._header.stan import Run, parse_run
from mixwell.io._streams import NotDrawsError

# Whole lines that are comments or hold nothing, as the compiled parser defines them.
SKIPPED_LINES = re.compile(rb'(?:[ \t\r",;|]*+(?:#[^\n]*+)?\n)*+')
_MAX_TITLE_LINES = 20
_SAMPLE_LINES = 50
_SAMPLE_BYTES = 256 << 10
_STAN_SIGN = b"stan_version_major"


@dataclass(frozen=True)
class Header:
    format: str
    layout: Layout
    offset: int
    """Bytes before the first row."""
    lines: int
    """Lines before the first row."""
    run: Run | None = None
    has_names: bool = True
    is_ragged: bool = False
    """The first rows of a table differ in length, apart from the last, which may be cut."""


class _Line(NamedTuple):
    text: str
    start: int
    end: int


def parse_header(path: str, head: bytes, *, is_whole: bool = False) -> Header | None:
    """Parse the start of a file. None means that more of it is needed, unless it `is_whole`."""
    try:
        return _parse(path, head, is_whole)
    except InputError as error:
        raise ReadError(path, str(error)) from None
    except csv.Error as error:
        raise ReadError(path, f"it is not a table of draws ({error})") from None


def starts_like_a_trace_log(head: bytes) -> bool:
    """Recognise a trace log that ends before its first row."""
    head = head[content_start(head) :]
    comments = SKIPPED_LINES.match(head)
    name, tab, rest = head[comments.end() if comments else 0 :].partition(b"\t")
    has_step_column = tab and name.decode(errors="replace").strip(' "').lower() in STEP_NAMES
    return head.startswith(b"# BEAST") or bool(has_step_column and rest.count(b"\n") <= 1)


def content_start(head: bytes) -> int:
    return len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0


def _parse(path: str, head: bytes, is_whole: bool) -> Header | None:
    lines: list[_Line] = []
    for line in _content_lines(path, head, is_whole):
        if len(lines) <= _MAX_TITLE_LINES and (header := _sampler_header(path, head, line)):
            return header
        lines.append(line)
        if len(lines) == _SAMPLE_LINES or (len(lines) > 4 and line.end > _SAMPLE_BYTES):
            break
    else:
        if not is_whole:
            return None
    if not lines:
        cause = "it ends before the header row" if head.strip() else "the file is empty"
        raise ReadError(path, cause)
    if _STAN_SIGN in head[: lines[0].start]:
        number = head.count(b"\n", 0, lines[0].end)
        raise ReadError(path, "the header row, which starts with lp__, is missing", number)
    try:
        return _table_header(path, head, lines)
    except (NoNumbersError, csv.Error) as error:
        raise NotDrawsError(path, f"it is not a table of draws: {error}") from None


def _content_lines(path: str, head: bytes, is_whole: bool) -> Iterator[_Line]:
    position = content_start(head)
    if is_whole and _STAN_SIGN not in head[:1000]:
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
        yield _Line(head[start:end].decode(errors="backslashreplace").rstrip("\r\n"), start, end)
        position = end


def _sampler_header(path: str, head: bytes, line: _Line) -> Header | None:
    """Recognise Stan's header row, which needs no rows below it to be understood."""
    if head.find(_STAN_SIGN, 0, line.start) < 0:
        return _trace_log_header(path, head, line)
    number = head.count(b"\n", 0, line.end)
    separator = dialect.separator_of(line.text)
    _limits.check_columns(path, line.text.count(separator), number)
    layout = _stan_layout(line.text, separator, _decimal_mark_after(head, line, separator))
    run = parse_run(path, head[: line.start].decode(errors="replace"), layout.columns)
    if run.method == "sample" and not any(name.lower() == "lp__" for name in layout.columns):
        return None
    return Header(STAN, layout, line.end, number, run)


@lru_cache(maxsize=2)
def _stan_layout(row: str, separator: str, decimal_mark: str) -> Layout:
    columns = dialect.without_padding(dialect.split(row, separator))
    return Layout(columns, stan_roles(columns), separator, decimal_mark)


def _trace_log_header(path: str, head: bytes, line: _Line) -> Header | None:
    if line.text.partition("\t")[0].strip(' "').lower() not in STEP_NAMES or "\t" not in line.text:
        return None
    number = head.count(b"\n", 0, line.end)
    _limits.check_columns(path, line.text.count("\t"), number)
    columns = dialect.without_padding(dialect.split(line.text, "\t"))
    if "chain" in table_roles(columns, ()).keys:
        return None
    # Some loggers record text, such as a location, so the first row is needed too.
    if not (row := next(_content_lines(path, head[line.end :], False), None)):
        return None
    mark = _decimal_mark_after(head, line, "\t")
    text = dialect.text_columns([dialect.split(row.text, "\t")[: len(columns)]], mark) - {0}
    roles = table_roles(columns, text)
    if "value" in roles.keys:
        return None
    return Header(TRACE_LOG, Layout(columns, roles, "\t", mark), line.end, number)


def _table_header(path: str, head: bytes, lines: Sequence[_Line]) -> Header:
    separator = dialect.table_separator([line.text for line in lines])
    _limits.check_columns(path, max(line.text.count(separator) for line in lines))
    rows = [dialect.split(line.text, separator) for line in lines]
    first = dialect.first_full_row(rows)
    mark = dialect.decimal_mark(rows[first:])
    has_names = dialect.is_header_row(rows[first], mark)
    body = rows[first + has_names :]
    offset = lines[first].end if has_names else lines[first].start
    number = head.count(b"\n", 0, offset)
    if not body:
        raise NotDrawsError(
            path, f"there are no rows of numbers below '{shorten(lines[first].text, 40)}'"
        )

    if first and not has_names:
        raise ReadError(
            path,
            f"'{shorten(lines[first - 1].text, 40)}' is too short to be the header of the rows "
            "below it; name every column, or start the line with #",
        )
    width = len(dialect.without_padding(body[0]))
    if not has_names:
        columns = _names_in_comment(head[:offset], separator, width) or unnamed(width)
    else:
        columns = dialect.without_padding(rows[first])
        # R's write.table gives its quoted row names no heading.
        if width == len(columns) + 1 and lines[first + 1].text[0] == '"':
            columns = ["", *columns]
    text = dialect.text_columns([row[: len(columns)] for row in body], mark)
    roles = table_roles(columns, text)
    # Files with semicolons come from places where a point separates thousands.
    if (mark == "," or separator == ";") and (doubt := dialect.thousands_doubt(body, mark)):
        roles = replace(roles, notes=(*roles.notes, doubt))
    layout = Layout(columns, roles, separator, mark, text=text, empty_is_nan=True)
    is_ragged = len({len(row) for row in body[:-1]}) > 1
    return Header(TABLE, layout, offset, number, has_names=has_names, is_ragged=is_ragged)


def _names_in_comment(preamble: bytes, separator: str, width: int) -> list[str] | None:
    """Find the header row that numpy.savetxt writes as a comment."""
    _, sign, comment = preamble.rstrip().rpartition(b"\n")[2].partition(b"#")
    cells = dialect.split(comment.decode(errors="backslashreplace"), separator)
    is_header = (
        sign and len(set(cells)) == len(cells) == width and dialect.is_header_row(cells, ".")
    )
    return cells if is_header and all(cells) else None


def _decimal_mark_after(head: bytes, line: _Line, separator: str) -> str:
    if separator == "," and head.find(b'"', line.end) < 0:
        return "."
    rows = islice(_content_lines("", head[line.end :], False), 5)
    return dialect.decimal_mark([dialect.split(row.text, separator) for row in rows])
