"""Recognising a text file from its first lines, and finding where its rows start."""

import csv
from functools import lru_cache
from itertools import islice

from mixwell._base.errors import InputError, ReadError
from mixwell._draws.roles import STEP_NAMES
from mixwell.io import _limits
from mixwell.io._columns import NoNumbersError, stan_fields
from mixwell.io._formats import STAN
from mixwell.io._header import dialect
from mixwell.io._header.layout import Header, Layout
from mixwell.io._header.lines import (
    SAMPLE_BYTES,
    SKIPPED_LINES,
    STAN_SIGN,
    Line,
    content_lines,
    content_start,
)
from mixwell.io._header.stan import parse_run
from mixwell.io._header.table import prose_lines, table_header, trace_log_header
from mixwell.io._streams import NotDrawsError

_MAX_TITLE_LINES = 20
_SAMPLE_LINES = 50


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


def _parse(path: str, head: bytes, is_whole: bool) -> Header | None:
    for line in islice(content_lines(path, head, is_whole), _MAX_TITLE_LINES + 1):
        if header := _sampler_header(path, head, line):
            return header
    if (prose := prose_lines(path, head, is_whole)) is None:
        return None
    lines: list[Line] = []
    for line in islice(content_lines(path, head, is_whole), prose, None):
        if prose and not lines and (header := trace_log_header(path, head, line)):
            return header
        lines.append(line)
        if len(lines) == _SAMPLE_LINES or (len(lines) > 4 and line.end > SAMPLE_BYTES):
            break
    else:
        if not is_whole:
            return None
    if not lines:
        cause = "it ends before the header row" if head.strip() else "the file is empty"
        raise ReadError(path, cause)
    if STAN_SIGN in head[: lines[0].start]:
        number = head.count(b"\n", 0, lines[0].end)
        raise ReadError(path, "the header row, which starts with lp__, is missing", number)
    note = f"The {prose:,} lines of text above the header were passed over."
    return table_header(path, head, lines, (note,) if prose > _MAX_TITLE_LINES else ())


def _sampler_header(path: str, head: bytes, line: Line) -> Header | None:
    """Recognise Stan's header row, which needs no rows below it to be understood."""
    if head.find(STAN_SIGN, 0, line.start) < 0:
        return trace_log_header(path, head, line)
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
    return Layout(columns, stan_fields(columns), separator, decimal_mark)


def _decimal_mark_after(head: bytes, line: Line, separator: str) -> str:
    if separator == "," and head.find(b'"', line.end) < 0:
        return "."
    rows = islice(content_lines("", head[line.end :], False), 5)
    return dialect.decimal_mark([dialect.split(row.text, separator) for row in rows])
