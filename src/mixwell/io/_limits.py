"""Sizes beyond which a file is refused. docs/formats.md lists them for users."""

from mixwell._base.errors import InputError, ReadError
from mixwell._base.text import shorten
from mixwell._base.types import Columns

MAX_LINE_BYTES = 128 << 20
MAX_PREAMBLE_BYTES = 16 << 20
MAX_PROSE_LINES = 2000
MAX_COLUMNS = 5_000_000
MAX_INDEX_BYTES = 128 << 20
MAX_JSON_BYTES = 256 << 20
# Draws compress a few times over, and even a fit of constants less than this.
MAX_EXPANSION = 500
UNCHECKED_EXPANSION_BYTES = 256 << 20
# What one draw of a repeated row takes: its index, its value, and a kernel's room to rank it.
BYTES_PER_REPEATED_DRAW = 64
UNCHECKED_REPEATED_DRAWS = 1_000_000
MAX_REPEATED_VALUES = 2_000_000_000
# How many times their mean length the longest of a table's chains may be.
MAX_UNEVENNESS = 20
UNCHECKED_UNEVEN_DRAWS = 10_000_000


def check_expansion(path: str, packed: int, unpacked: int) -> None:
    """Refuse a small file that unpacks to a huge one."""
    if unpacked > max(UNCHECKED_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise ReadError(
            path, f"it unpacks to more than {MAX_EXPANSION} times its size, which draws do not"
        )


def check_columns(path: str, count: int, line: int | None = None) -> None:
    if count > MAX_COLUMNS:
        raise ReadError(path, f"it has {count:,} columns; the limit is {MAX_COLUMNS:,}", line)


def check_elements(column: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"each cell of {shorten(column, 40)} holds {count:,} values; "
            f"the limit is {MAX_COLUMNS:,}"
        )


def check_line(path: str, length: int, line: int) -> None:
    if length > MAX_LINE_BYTES:
        raise ReadError(
            path, f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB", line
        )


def check_repeats(total: float, variables: int, memory: int) -> None:
    """Refuse repeat counts that would make a huge fit of a small file."""
    in_memory = max(UNCHECKED_REPEATED_DRAWS, memory // BYTES_PER_REPEATED_DRAW)
    if total > (limit := min(in_memory, MAX_REPEATED_VALUES // variables)):
        cure = "raise --memory, or thin the chains" if limit == in_memory else "thin the chains"
        raise InputError(
            f"the fit's repeat counts add up to {total:.3g} draws, and the limit is {limit:,}; "
            + cure
        )


def check_padding(lengths: Columns) -> None:
    """Refuse chains so uneven that padding them to one length would dwarf the table."""
    room = max(UNCHECKED_UNEVEN_DRAWS, MAX_UNEVENNESS * int(lengths.sum()))
    if len(lengths) * lengths.max() > room:
        raise InputError(
            f"its {len(lengths):,} chains have from {lengths.min():,} to {lengths.max():,} draws; "
            "check that the chain column numbers the chains"
        )
