"""`FILE.partial`: the rows finished so far, and the lock that keeps a second batch off `FILE`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from mixwell._base import system
from mixwell._base.errors import WriteError
from mixwell._base.files import cannot_write
from mixwell._base.strict_json import dumps
from mixwell.batch._cells import as_row, json_cells
from mixwell.batch._job import Checked
from mixwell.batch._rows import SCHEMA, FitRow

_HEADING = f"mixwell batch, unfinished; schema {SCHEMA}\n".encode()


class Journal:
    """Holds a line for each finished fit. A line cut short by a kill or a full disk is ignored."""

    def __init__(self, output: Path, file: FileIO) -> None:
        self.output, self._file = output, file
        self._output_state = _state(output)
        self.has_rows = os.fstat(file.fileno()).st_size > len(_HEADING)
        self._is_appending = False

    def entries(self) -> Iterator[Checked]:
        # Opening the path again would drop the lock where it is a POSIX lock underneath.
        with open(self._file.fileno(), "rb", closefd=False) as lines:
            lines.seek(0)
            for line in lines:
                with suppress(ValueError, RecursionError):
                    row, variables, _end = line.decode().split("\t")
                    yield Checked(as_row(FitRow, json.loads(row)), variables or None)

    def append(self, checked: Checked) -> None:
        line = f"{dumps(json_cells(checked.row))}\t{checked.variables or ''}\t\n".encode()
        if not self._is_appending:
            line = self._opening() + line
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            raise cannot_write(self.output, error) from error
        self.has_rows = self._is_appending = True

    def _opening(self) -> bytes:
        size = os.fstat(self._file.fileno()).st_size
        return _HEADING[size:] if size <= len(_HEADING) else b"\n"

    def check_output_is_untouched(self) -> None:
        """Catch a second batch on a file system whose locks do not reach other machines."""
        if _state(self.output) != self._output_state:
            raise WriteError(f"{self.output}: something else wrote to it during this batch")


def journal_path(output: Path) -> Path:
    target = Path(os.path.realpath(output))
    return target.with_name(f"{target.name}.partial")


@contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """Claim `output`. The journal outlives the block only if that fails after some rows."""
    path = journal_path(output)
    if path.exists() and not path.is_file():
        raise _in_the_way(path)
    try:
        mode = 0o666
        with suppress(FileNotFoundError):
            mode = output.stat().st_mode & mode | 0o600
        file = FileIO(path, "a+", opener=lambda name, flags: os.open(name, flags, mode))
    except OSError as error:
        raise cannot_write(output, error) from error
    with file:
        if not system.lock(file) or _inode(path) != os.fstat(file.fileno()).st_ino:
            raise WriteError(
                f"{output}: another batch is writing to it; give each batch or shard its own file"
            )
        if not _HEADING.startswith(system.read_at(file.fileno(), len(_HEADING), 0)):
            raise _in_the_way(path)
        journal, is_needed = Journal(output, file), True
        try:
            yield journal
            is_needed = False
        finally:
            if not (is_needed and journal.has_rows):
                system.delete_locked(file, path)


def _inode(path: Path) -> int | None:
    state = _state(path)
    return state[0] if state else None


def _state(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _in_the_way(path: Path) -> WriteError:
    return WriteError(f"{path}: it is in the way, and is not from mixwell batch; move it")
