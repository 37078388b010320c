"""Parsing the lines below a header, a piece at a time."""

import re

import numpy as np

from mixwell import _core
from mixwell._base.errors import ReadError
from mixwell._base.text import counted, shorten
from mixwell._base.types import FloatArray
from mixwell.io._column_store import mixed_column
from mixwell.io._formats import GETDIST, TABLE
from mixwell.io._header import getdist, stan
from mixwell.io._header.layout import Header
from mixwell.io._header.lines import SKIPPED_LINES
from mixwell.io._text.rows import Rows

_SPREADSHEET_ERROR = re.compile(rb"#(?:N/A|NUM!|DIV/0!|VALUE!|NAME\?|REF!)")
_SECOND_TABLE = "a second table starts; give each $ESTIMATION record its own file, with FILE="


class Body:
    """The state of one file's rows: those kept, the warm-up passed over, and how the file ends."""

    def __init__(self, path: str, header: Header, rows: Rows, threads: int = 1) -> None:
        self.path, self.header, self.rows, self._threads = path, header, rows, threads
        self.lines = header.lines
        self.warmup_rows = 0
        self.warmup_is_marked = False
        self.has_timing = False
        self.seconds: float | None = None
        self.dimensions: int | None = None
        self.ends_mid_row = False
        self.ends_without_newline = False
        self._has_unended_row = False
        self.labels: dict[str, dict[str, int]] = {role: {} for role in header.layout.labels}
        """For each key that is text, the code that stands for each of its values."""
        self._warmup_left = header.run.warmup_rows if header.run else 0

    def consume(self, text: memoryview) -> int:
        """Parse the whole lines of `text`, and return their length in bytes."""
        parser, done = self.header.layout.parser, 0
        while True:
            rest = text[done:]
            if self._warmup_left:
                stop, size, lines, count, field = parser.skip(rest, self._warmup_left)
                self._warmup_left -= count
                self.warmup_rows += count
            elif len(room := self.rows.room()):
                stop, size, lines, count, field = parser.parse(rest, room, self._threads)
                self._encode_labels(rest, room[:count])
                self.rows.advance(count)
            else:
                stop, size, lines, _, field = parser.skip(rest, 0)
                if stop == "full":
                    self.rows.grow()
            done += size
            self.lines += lines
            if stop == "end":
                return done
            if stop == "comment":
                done += self._read_comments(text[done:])
            elif stop != "full":
                if self.header.layout.fields.is_nonmem and bytes(text[done : done + 5]) == b"TABLE":
                    raise ReadError(self.path, _SECOND_TABLE, self.lines + 1)
                raise ReadError(self.path, self._explain(stop, rest, *field), self.lines + 1)

    def finish(self, tail: bytes) -> None:
        """Take what follows the last newline. From a sampler it is no draw: a cut number parses."""
        self.ends_without_newline = bool(tail) and not tail[-1:].isspace()
        if self.header.format == TABLE or tail.lstrip(b' "').startswith(b"#"):
            self.consume(memoryview(tail + b"\n"))
        elif tail.strip():
            self._has_unended_row = not self.header.run and self._is_whole_row(tail)
            self.ends_mid_row = not self._has_unended_row
        self.rows.close()

    def small_loss(self) -> str | None:
        """Describe a loss of one row that is no sign of a kill."""
        run, count = self.header.run, self.rows.count
        if self._has_unended_row:
            return f"{self.path} has no line break after its last row, which was left out"
        if run and self.has_timing and not self.ends_mid_row and count + 1 == run.draws:
            return f"{self.path} is finished, but holds {count:,} of {run.draws:,} draws"
        return None

    def shortfall(self) -> str | None:
        """Say where the chain ends, if that is early."""
        run, count = self.header.run, self.rows.count
        promised = (run.draws if run else None) or 0
        is_short = self.ends_mid_row or count < promised or (run and not self.has_timing)
        if not is_short or self.small_loss():
            return None
        place = (
            f"in the middle of line {self.lines + 1:,}"
            if self.ends_mid_row
            else f"at line {self.lines:,}"
        )
        if count < promised:
            return f"{self.path} ends {place}, in row {count + 1:,} of {promised:,}"
        return f"{self.path} ends {place}, after {counted(count, 'draw')}" + (
            ", without Stan's closing comment" if run and not self.has_timing else ""
        )

    def _is_whole_row(self, line: bytes) -> bool:
        room = np.empty((1, self.rows.width))
        return self.header.layout.parser.parse(line + b"\n", room, 1)[0] == "end"

    def _read_comments(self, text: memoryview) -> int:
        comments = match[0] if (match := SKIPPED_LINES.match(text)) else b""
        if cell := _SPREADSHEET_ERROR.search(comments):
            line = self.lines + comments.count(b"\n", 0, cell.start()) + 1
            raise ReadError(self.path, f"'{cell[0].decode()}' is not a number", line)
        if self.header.run:
            self.has_timing |= stan.RUN_END in comments
            if self.has_timing and self.seconds is None:
                self.seconds = stan.total_seconds(comments)
            if stan.WARMUP_END in comments and not self.warmup_is_marked:
                self._end_warmup()
            self.dimensions = self.dimensions or stan.dimensions(comments)
        elif self.header.format == GETDIST and getdist.ADAPTATION_MARK in comments:
            self._end_warmup()
        self.lines += comments.count(b"\n")
        return len(comments)

    def _end_warmup(self) -> None:
        self.warmup_rows += self.rows.count
        self.rows.clear()
        self.warmup_is_marked, self._warmup_left = True, 0

    def _encode_labels(self, text: memoryview, rows: FloatArray) -> None:
        for role, slot in self.header.layout.labels.items():
            codes, seen = self.labels[role], dict[bytes, int]()
            for row, place in enumerate(rows[:, slot].astype(int).tolist()):
                start, length = divmod(place, _core.LABEL_SCALE)
                cell = bytes(text[start : start + length])
                if cell not in seen:
                    seen[cell] = codes.setdefault(_unquoted(cell), len(codes))
                rows[row, slot] = seen[cell]

    def _explain(self, stop: str, text: memoryview, field: int, start: int, end: int) -> str:
        layout = self.header.layout
        model = "the header" if self.header.has_names else "the first row"
        expected = f"{model} has {len(layout.columns):,}"
        if stop == "too few":
            return f"the row has {counted(field, 'value')}, but {expected}"
        run = self.header.run
        if stop == "too many" and run and run.method == stan.GENERATED and run.num_chains > 1:
            return (
                "the row has more values than names, since with num_chains CmdStan 2.39 writes the "
                "parameters too; run generate_quantities once for each chain"
            )
        if stop == "too many":
            return f"the row has too many values; {expected}"
        column = shorten(layout.columns[field], 40)
        cell = shorten(_unquoted(bytes(text[start : min(end, start + 200)])), 40)
        if stop == "not text":
            return mixed_column(column, cell, "text or nothing in the first rows")
        if not cell:
            return f"the value of {column} is missing"
        if cell == column:
            return "the header row comes again; give each chain its own file, or add a chain column"
        hint = (
            "; the file mixes points and commas"
            if {".", ","} - {layout.decimal_mark} <= set(cell)
            else ""
        )
        return f"the value of {column} is '{cell}', which is not a number{hint}"


def _unquoted(cell: bytes) -> str:
    text = cell.decode(errors="backslashreplace").strip()
    return text[1:-1].replace('""', '"').strip() if text[:1] == text[-1:] == '"' else text
