"""The list of fits that a study has planned."""

import os
from collections.abc import Iterator
from pathlib import Path

from mixwell._base.errors import ReadError
from mixwell.io._streams import system_error

NEVER_STARTED = "it was planned, and there is no fit there"
_MAX_LINE = 1 << 14


def planned_paths(plan: str) -> Iterator[str]:
    """Yield the path on each line. They are decoded as file names are, so any byte survives."""
    try:
        with Path(plan).open(encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = iter(lambda: file.readline(_MAX_LINE), "")
            for number, line in enumerate(lines, 1):
                if "\0" in line or len(line) == _MAX_LINE:
                    raise ReadError(plan, "it is not UTF-8 text with a path on each line", number)
                if path := _unquoted(line.removesuffix("\n")):
                    yield Path(path).as_posix()
    except OSError as error:
        raise system_error(plan, error) from None


def _unquoted(line: str) -> str:
    """Drop the spaces and quotes that an editor or R adds, unless they are part of the name."""
    if os.path.lexists(line):
        return line
    path = line.strip()
    return path[1:-1] if len(path) > 1 and path[0] == path[-1] == '"' else path
