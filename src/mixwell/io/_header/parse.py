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
from mixwell.io._columns import (
    STEP_NAMES,
    NoNumbersError,
    Roles,
    folded,
    is_phylobayes,
    stan_roles,
    table_roles,
    unnamed,
)
from mixwell.io._formats import GETDIST, STAN, TABLE, TRACE_LOG
from mixwell.io._header import dialect, getdist
from mixwell.io._header.layout import Layout
from mixwell.io._header.stan import Run, parse_run
from mixwell.io._streams import NotDrawsError

# Whole lines that are comments or hold nothing, as the compiled parser defines them.
SKIPPED_LINES = re.compile(rb'(?:[ \t\r",;|]*+(?:#[^\n]*+)?\n)*+')
_MAX_TITLE_LINES = 20
_ROWS_THAT_START_A_TABLE = 3
_TRACE_LOG_SAMPLE_LINES = 5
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
    except (NoNumbersError, csv.Error) as error:
        raise NotDrawsError(path, f"it is not a table of draws: {error}") from None
    except InputError as error:
        raise ReadError(path, str(error)) from None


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
    for line in islice(_content_lines(path, head, is_whole), _MAX_TITLE_LINES + 1):
        if header := _sampler_header(path, head, line):
            return header
    if (prose := _prose_lines(path, head, is_whole)) is None:
        return None
    lines: list[_Line] = []
    for line in islice(_content_lines(path, head, is_whole), prose, None):
        if prose and not lines and (header := _trace_log_header(path, head, line)):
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
    note = f"The {prose:,} lines of text above the header were passed over."
    return _table_header(path, head, lines, (note,) if prose > _MAX_TITLE_LINES else ())


def _prose_lines(path: str, head: bytes, is_whole: bool) -> int | None:
    """Count the lines of settings or prose above a header row. None calls for more of the file."""
    lines: list[str] = []
    run = 0
    for line in _content_lines(path, head, is_whole):
        lines.append(line.text)
        run = run + 1 if dialect.starts_with_numbers(line.text) else 0
        if run == _ROWS_THAT_START_A_TABLE:
            break
        if not run and (len(lines) > _limits.MAX_PROSE_LINES + 1 or line.end > _SAMPLE_BYTES):
            return 0
    else:
        if not is_whole:
            return None
    if not run or (count := len(lines) - run - 1) < 1:
        return 0
    above, names, row = lines[count - 1 : count + 2]
    separator = dialect.table_separator(lines[count:])
    width = dialect.filled_cells(row, separator)
    is_header = dialect.filled_cells(names, separator) == width and dialect.is_header_row(
        dialect.split(names, separator), "."
    )
    # Under a line of the same width, it could be a row of units or of missing values.
    is_on_top = _starts_with_steps(names) or dialect.filled_cells(above, separator) != width
    return count if is_header and is_on_top else 0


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


def _starts_with_steps(line: str) -> bool:
    name, tab, _ = line.lstrip("\t").partition("\t")
    return bool(tab) and name.strip(' "').lower() in STEP_NAMES


def _trace_log_header(path: str, head: bytes, line: _Line) -> Header | None:
    """Recognise a trace log by its header and first row, so that it can be followed from there."""
    if not _starts_with_steps(line.text):
        return None
    rows = list(islice(_content_lines(path, head[line.end :], False), _TRACE_LOG_SAMPLE_LINES))
    if not rows:
        return None
    _limits.check_columns(path, max(each.text.count("\t") for each in (line, *rows)))
    body = [dialect.split(row.text, "\t") for row in rows]
    columns = dialect.column_names(line.text, "\t", body)
    header = _header_of(path, head, line.end, columns, body, "\t")
    return header if header.format == TRACE_LOG else None


def _table_header(path: str, head: bytes, lines: Sequence[_Line], notes: tuple[str, ...]) -> Header:
    separator = dialect.table_separator([line.text for line in lines])
    _limits.check_columns(path, max(line.text.count(separator) for line in lines))
    rows = [dialect.split(line.text, separator) for line in lines]
    first = dialect.first_full_row(rows)
    has_names = dialect.is_header_row(rows[first], dialect.decimal_mark(rows[first:]))
    if not (body := rows[first + has_names :]):
        raise NotDrawsError(
            path, f"there are no rows of numbers below '{shorten(lines[first].text, 40)}'"
        )
    width = len(dialect.without_padding(body[0]))
    if has_names:
        columns = dialect.without_padding(rows[first])
        # R's write.table gives its quoted row names no heading.
        if width == len(columns) + 1 and lines[first + 1].text[0] == '"':
            columns = ["", *columns]
        else:
            columns = dialect.column_names(lines[first].text, separator, body)
        return _header_of(path, head, lines[first].end, columns, body, separator, notes)
    if first:
        raise ReadError(
            path,
            f"'{shorten(lines[first - 1].text, 40)}' is too short to be the header of the rows "
            "below it; name every column, or start the line with #",
        )
    columns = _names_in_comment(head[: lines[0].start], separator, width) or unnamed(width)
    if separator in " \t" and not getdist.is_chain(path, columns):
        columns = getdist.columns_of(path, width) or columns
    header = _header_of(path, head, lines[0].start, columns, body, separator)
    return replace(header, has_names=False)


def _header_of(
    path: str,
    head: bytes,
    offset: int,
    columns: list[str],
    body: Sequence[list[str]],
    separator: str,
    notes: tuple[str, ...] = (),
) -> Header:
    """Describe a table from its column names and its first rows."""
    mark = dialect.decimal_mark(body)
    text = dialect.text_columns([row[: len(columns)] for row in body], mark)
    for position in (each for each in range(1, len(columns)) if not columns[each]):
        if position in text:
            columns[position] = f"column {position + 1}"
        elif not any(row[position] for row in body if position < len(row)):
            text.add(position)
    roles = table_roles(columns, text)
    format = _format_of(path, columns, roles, separator)
    # Files with semicolons come from places where a point separates thousands.
    if (mark == "," or separator == ";") and (doubt := dialect.thousands_doubt(body, mark)):
        notes += (doubt,)
    roles = replace(roles, notes=roles.notes + notes)
    layout = Layout(columns, roles, separator, mark, text=text, empty_is_nan=format == TABLE)
    is_ragged = len({len(row) for row in body[:-1]}) > 1
    return Header(format, layout, offset, head.count(b"\n", 0, offset), is_ragged=is_ragged)


def _format_of(path: str, columns: Sequence[str], roles: Roles, separator: str) -> str:
    """Tell a file to which a sampler adds one chain's rows from a table that someone saved."""
    if separator not in " \t" or roles.keys.keys() - {"draw"}:
        return TABLE
    if getdist.is_chain(path, columns):
        return GETDIST
    has_steps = columns[0].lower() in STEP_NAMES or is_phylobayes(list(map(folded, columns)))
    return TRACE_LOG if separator == "\t" and has_steps and "draw" in roles.keys else TABLE


def _names_in_comment(preamble: bytes, separator: str, width: int) -> list[str] | None:
    """Find the header row that numpy.savetxt writes as a comment."""
    _, sign, comment = preamble.rstrip().rpartition(b"\n")[2].partition(b"#")
    line = comment.decode(errors="backslashreplace")
    cells = dialect.without_padding(dialect.split(line, separator))
    if separator == "\t" and len(cells) < width:
        cells = dialect.split(line, " ")
    is_header = (
        sign and len(set(cells)) == len(cells) == width and dialect.is_header_row(cells, ".")
    )
    return cells if is_header and all(cells) else None


def _decimal_mark_after(head: bytes, line: _Line, separator: str) -> str:
    if separator == "," and head.find(b'"', line.end) < 0:
        return "."
    rows = islice(_content_lines("", head[line.end :], False), 5)
    return dialect.decimal_mark([dialect.split(row.text, separator) for row in rows])
