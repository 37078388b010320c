"""Sizes beyond which a file is refused. docs/formats.md lists them for users."""

from mixwell._base.errors import ReadError

MAX_LINE_BYTES = 128 << 20
MAX_PREAMBLE_BYTES = 16 << 20
MAX_COLUMNS = 5_000_000
MAX_INDEX_BYTES = 128 << 20
MAX_JSON_BYTES = 256 << 20
# Draws compress a few times over, and even a fit of constants less than this.
MAX_EXPANSION = 500
UNCHECKED_EXPANSION_BYTES = 256 << 20


def check_expansion(path: str, packed: int, unpacked: int) -> None:
    """Refuse a small file that unpacks to a huge one."""
    if unpacked > max(UNCHECKED_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise ReadError(
            path, f"it unpacks to more than {MAX_EXPANSION} times its size, which draws do not"
        )


def check_columns(path: str, count: int, line: int | None = None) -> None:
    if count > MAX_COLUMNS:
        raise ReadError(path, f"it has {count:,} columns; the limit is {MAX_COLUMNS:,}", line)


def check_line(path: str, length: int, line: int) -> None:
    if length > MAX_LINE_BYTES:
        raise ReadError(
            path, f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB", line
        )
