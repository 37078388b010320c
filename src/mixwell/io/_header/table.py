"""Finding the header row of a table or trace log, and what its columns are."""

from collections.abc import Sequence
from itertools import islice

from mixwell._base.errors import ReadError
from mixwell._base.text import shorten
from mixwell._draws.roles import STEP_NAMES, folded
from mixwell.io import _limits
from mixwell.io._columns import Fields, is_phylobayes, table_fields, unnamed
from mixwell.io._formats import GETDIST, TABLE, TRACE_LOG
from mixwell.io._header import dialect, getdist
from mixwell.io._header.layout import Header, Layout
from mixwell.io._header.lines import SAMPLE_BYTES, Line, content_lines
from mixwell.io._not_draws import may_be_transposed
from mixwell.io._streams import NotDrawsError

_ROWS_THAT_START_A_TABLE = 3
_TRACE_LOG_SAMPLE_LINES = 5


def prose_lines(path: str, head: bytes, is_whole: bool) -> int | None:
    """Count the lines of settings or prose above a header row. None calls for more of the file."""
    lines: list[str] = []
    run = 0
    for line in content_lines(path, head, is_whole):
        lines.append(line.text)
        run = run + 1 if dialect.starts_with_numbers(line.text) else 0
        if run == _ROWS_THAT_START_A_TABLE:
            break
        if not run and (len(lines) > _limits.MAX_PROSE_LINES + 1 or line.end > SAMPLE_BYTES):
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


def _starts_with_steps(line: str) -> bool:
    name, tab, _ = line.lstrip("\t").partition("\t")
    return bool(tab) and name.strip(' "').lower() in STEP_NAMES


def trace_log_header(path: str, head: bytes, line: Line) -> Header | None:
    """Recognise a trace log by its header and first row, so that it can be followed from there."""
    if not _starts_with_steps(line.text):
        return None
    rows = list(islice(content_lines(path, head[line.end :], False), _TRACE_LOG_SAMPLE_LINES))
    if not rows:
        return None
    _limits.check_columns(path, max(each.text.count("\t") for each in (line, *rows)))
    body = [dialect.split(row.text, "\t") for row in rows]
    columns = dialect.column_names(line.text, "\t", body)
    header = _header_of(path, head, line.end, columns, body, "\t")
    return header if header.format == TRACE_LOG else None


def table_header(path: str, head: bytes, lines: Sequence[Line], notes: tuple[str, ...]) -> Header:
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
    return header._replace(has_names=False)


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
    fields = table_fields(columns, text)
    format = _format_of(path, columns, fields, separator)
    # Files with semicolons come from places where a point separates thousands.
    if (mark == "," or separator == ";") and (doubt := dialect.thousands_doubt(body, mark)):
        notes += (doubt,)
    labels = [[row[at] for row in body if at < len(row)] for at in text]
    fields = fields._replace(
        notes=fields.notes + notes, names_rows=may_be_transposed(columns, labels)
    )
    layout = Layout(columns, fields, separator, mark, text=text, empty_is_nan=format == TABLE)
    is_ragged = len({len(row) for row in body[:-1]}) > 1
    return Header(format, layout, offset, head.count(b"\n", 0, offset), is_ragged=is_ragged)


def _format_of(path: str, columns: Sequence[str], fields: Fields, separator: str) -> str:
    """Tell a file to which a sampler adds one chain's rows from a table that someone saved."""
    if separator not in " \t" or fields.keys.keys() - {"draw"}:
        return TABLE
    if getdist.is_chain(path, columns):
        return GETDIST
    has_steps = columns[0].lower() in STEP_NAMES or is_phylobayes(list(map(folded, columns)))
    return TRACE_LOG if separator == "\t" and has_steps and "draw" in fields.keys else TABLE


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
