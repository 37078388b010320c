"""Recognising a text file from its first lines, and finding where its rows start."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mixwell import _core
from mixwell.errors import InputError, ReadError
from mixwell.io import limits
from mixwell.io.columns import STEP_NAMES, Roles, stan_roles, table_roles, unnamed
from mixwell.io.text.layout import Layout
from mixwell.io.text.stan import Run, parse_run
from mixwell.text import shorten

STAN, TRACE_LOG, TABLE = "Stan CSV", "trace log", "table"

# Whole lines that are comments or hold nothing, as the compiled parser defines them.
SKIPPED_LINES = re.compile(rb'(?:[ \t\r",;|]*+(?:#[^\n]*+)?\n)*+')
_MAX_TITLE_LINES = 20
_SAMPLE_LINES = 50
_SAMPLE_BYTES = 4 << 20
_QUOTED = re.compile(r'"[^"]*+"')
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
# Such cells are numbers in a form that is not understood, and must not pass for text.
_NUMBER_LIKE = re.compile(r"[-+(\u2212$€£]*[\d.,'\s]*\d[\d.,'\s]*[%)]?|#[A-Z/0]+[!?]?")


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


def content_start(head: bytes) -> int:
    return len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0


def _parse(path: str, head: bytes, is_whole: bool) -> Header | None:
    lines: list[_Line] = []
    for line in islice(_content_lines(path, head, is_whole), _SAMPLE_LINES):
        if len(lines) <= _MAX_TITLE_LINES and (header := _sampler_header(path, head, line)):
            return header
        lines.append(line)
    has_enough = len(lines) == _SAMPLE_LINES or (len(lines) > 4 and len(head) > _SAMPLE_BYTES)
    if not (is_whole or has_enough):
        return None
    if not lines:
        cause = "it ends before the header row" if head.strip() else "the file is empty"
        raise ReadError(path, cause)
    return _table_header(path, head, lines)


def _content_lines(path: str, head: bytes, is_whole: bool) -> Iterator[_Line]:
    position = content_start(head)
    if is_whole and b"stan_version" not in head[:1000]:
        head += b"\n"
    while skipped := SKIPPED_LINES.match(head, position):
        start = skipped.end()
        end = head.find(b"\n", start) + 1
        if start - position > limits.MAX_PREAMBLE_BYTES:
            size = limits.MAX_PREAMBLE_BYTES >> 20
            raise ReadError(path, f"it starts with more than {size} MiB of comments or blank lines")
        if (length := (end or len(head)) - start) > limits.MAX_LINE_BYTES:
            limits.check_line(path, length, head.count(b"\n", 0, start) + 1)
        if not end:
            return
        yield _Line(head[start:end].decode(errors="backslashreplace").rstrip("\r\n"), start, end)
        position = end


def _sampler_header(path: str, head: bytes, line: _Line) -> Header | None:
    """Recognise Stan's header row, which needs no rows below it to be understood."""
    if head.find(b"stan_version_major", 0, line.start) < 0:
        return _trace_log_header(path, head, line)
    number = head.count(b"\n", 0, line.end)
    separator = _separator_of(line.text)
    limits.check_columns(path, line.text.count(separator), number)
    layout = _stan_layout(line.text, separator, _decimal_mark_after(head, line, separator))
    run = parse_run(path, head[: line.start].decode(errors="replace"), layout.columns)
    if run.method == "sample" and not any(name.lower() == "lp__" for name in layout.columns):
        raise ReadError(path, "the header row, which starts with lp__, is missing", number)
    return Header(STAN, layout, line.end, number, run)


@lru_cache(maxsize=2)
def _stan_layout(row: str, separator: str, decimal_mark: str) -> Layout:
    columns = _without_padding(_cells(row, separator))
    return Layout(columns, stan_roles(columns), separator, decimal_mark)


def _trace_log_header(path: str, head: bytes, line: _Line) -> Header | None:
    if line.text.partition("\t")[0].strip(' "').lower() not in STEP_NAMES or "\t" not in line.text:
        return None
    number = head.count(b"\n", 0, line.end)
    limits.check_columns(path, line.text.count("\t"), number)
    columns = _without_padding(_cells(line.text, "\t"))
    if "chain" in table_roles(columns, ()).keys:
        return None
    # Some loggers record text, such as a location, so the first row is needed too.
    if not (row := next(_content_lines(path, head[line.end :], False), None)):
        return None
    mark = _decimal_mark_after(head, line, "\t")
    text = _text_columns([_cells(row.text, "\t")[: len(columns)]], mark) - {0}
    layout = Layout(columns, table_roles(columns, text), "\t", mark)
    return Header(TRACE_LOG, layout, line.end, number)


def _table_header(path: str, head: bytes, lines: Sequence[_Line]) -> Header:
    typical = sorted(lines, key=lambda line: len(line.text))[len(lines) // 2]
    separator = _separator_of(lines[-1].text if len(lines) <= 3 else typical.text)
    if separator == "," and _separator_of(lines[0].text) in ";\t":
        separator = _separator_of(lines[0].text)
    limits.check_columns(path, max(line.text.count(separator) for line in lines))
    rows = [_cells(line.text, separator) for line in lines]
    first = _first_full_row(rows)
    mark = _decimal_mark(rows[first:])
    has_names = _is_header_row(rows[first], mark)
    body = rows[first + has_names :]
    offset = lines[first].end if has_names else lines[first].start
    number = head.count(b"\n", 0, offset)
    if not body:
        raise ReadError(
            path, f"there are no rows of numbers below '{shorten(lines[first].text, 40)}'"
        )

    if not has_names:
        columns = unnamed(len(_without_padding(body[0])))
        roles, text = Roles(range(len(columns)), {}, {}), set[int]()
    else:
        columns = _without_padding(rows[first])
        # R's write.table gives its quoted row names no heading.
        if len(_without_padding(body[0])) == len(columns) + 1 and lines[first + 1].text[0] == '"':
            columns = ["", *columns]
        text = _text_columns([row[: len(columns)] for row in body], mark)
        roles = table_roles(columns, text)
    layout = Layout(columns, roles, separator, mark, text=text, empty_is_nan=True)
    return Header(TABLE, layout, offset, number, has_names=has_names)


def _separator_of(line: str) -> str:
    line = _QUOTED.sub("", line) if '"' in line else line
    return next((separator for separator in ";\t|," if separator in line), " ")


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    elif separator == " ":
        cells = line.split()
    else:
        cells = line.split(separator)
        if separator == "," and "[" in line:
            cells = _rejoin_indices(cells)
    return [cell.strip() for cell in cells]


def _rejoin_indices(pieces: list[str]) -> list[str]:
    """Mend names such as Z[1,2], which people write without quotes."""
    groups: list[list[str]] = []
    is_open = False
    for piece in pieces:
        if not is_open:
            groups.append([])
        groups[-1].append(piece)
        is_open = "]" not in piece if is_open else piece.rfind("[") > piece.rfind("]")
    return pieces if is_open else [",".join(group) for group in groups]


def _without_padding(cells: list[str]) -> list[str]:
    return cells[: next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 1)]


def _first_full_row(rows: Sequence[list[str]]) -> int:
    """Pass over titles: lines of text that fill no more than half as many cells as a row."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = sorted(filled)[len(rows) // 2]
    for index, row in enumerate(rows):
        is_title = 2 * filled[index] <= usual and not _is_number(next(filter(None, row), ""), ".")
        if not is_title:
            return index
    return 0


def _is_header_row(cells: Sequence[str], mark: str) -> bool:
    filled = [cell for cell in cells if cell]
    # pandas numbers the columns that have no names.
    if len(filled) > 1 and filled == list(map(str, range(len(filled)))):
        return True
    return not all(_is_number(cell, mark) or _NUMBER_LIKE.fullmatch(cell) for cell in filled)


def _decimal_mark_after(head: bytes, line: _Line, separator: str) -> str:
    if separator == ",":
        return "."
    rows = islice(_content_lines("", head[line.end :], False), 5)
    return _decimal_mark([_cells(row.text, separator) for row in rows])


def _decimal_mark(rows: Sequence[Sequence[str]]) -> str:
    cells = (cell for row in rows for cell in row if "," in cell)
    return "," if any(map(_DECIMAL_COMMA.fullmatch, cells)) else "."


def _text_columns(rows: Sequence[Sequence[str]], mark: str) -> set[int]:
    """Find the columns in which some cell is text and none is a number."""
    text: set[int] = set()
    undecided = list(range(max(map(len, rows))))
    for row in rows:
        filled = {position for position in undecided if position < len(row) and row[position]}
        numeric = {
            position
            for position in filled
            if _is_number(row[position], mark) or _NUMBER_LIKE.fullmatch(row[position][:100])
        }
        text = (text | filled) - numeric
        undecided = [position for position in undecided if position not in numeric]
    return text


def _is_number(cell: str, mark: str) -> bool:
    return _core.parse_number(cell.encode(), mark) is not None
