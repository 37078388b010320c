"""Reading a file's bytes, plain or gzipped, with failures turned into `ReadError`."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, FileIO

import numpy as np

from mixwell._base.errors import MixwellError, ReadError
from mixwell._base.system import is_missing
from mixwell.io._formats import GZIP_START
from mixwell.io._limits import check_expansion

# These say nothing against the file's content.
_SYSTEM_FAULTS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EACCES, errno.EIO)


class NotDrawsError(ReadError):
    """A file that is whole, but holds something other than MCMC draws."""


class Stream:
    """The content of an open file."""

    def __init__(self, path: str, file: FileIO, size: int) -> None:
        self.path, self.size, self._file, self._unpacked = path, size, file, 0
        self._content: FileIO | BufferedIOBase = file
        self.is_gzipped = file.read(2) == GZIP_START
        file.seek(0)
        if self.is_gzipped:
            from isal import igzip

            self._content = igzip.IGzipFile(fileobj=file)  # type: ignore[no-untyped-call]

    @property
    def position(self) -> int:
        """Bytes read so far from the file as it is stored."""
        return self._file.tell()

    def read(self, size: int) -> bytes:
        buffer = np.empty(size, np.uint8).data
        return bytes(buffer[: self.read_into(buffer)])

    def read_into(self, buffer: memoryview) -> int:
        if not self.is_gzipped:
            return self._content.readinto(buffer)
        with library_errors(self.path, "gzip"):
            count = self._content.readinto(buffer)
        self._unpacked += count
        check_expansion(self.path, self.position, self._unpacked)
        return count


@contextmanager
def open_stream(path: str) -> Iterator[Stream]:
    try:
        # Opening a pipe would wait for a writer, and files are read twice.
        if not stat.S_ISREG((status := os.stat(path)).st_mode):  # noqa: PTH116
            raise ReadError(path, "it is not a regular file")
        with FileIO(path) as file:
            yield Stream(path, file, status.st_size)
    except MixwellError:
        raise
    except OSError as error:
        raise system_error(path, error) from None


def system_error(path: str, error: OSError) -> ReadError:
    number = errno.ENOENT if is_missing(error) else error.errno
    return ReadError(path, (os.strerror(number) if number else str(error)).lower())


@contextmanager
def library_errors(path: str, format: str) -> Iterator[None]:
    """Blame the file for whatever a format's library raises: on damage, they raise every type."""
    try:
        yield
    except (MixwellError, MemoryError):
        raise
    except Exception as error:
        for fault in (error, error.__cause__, error.__context__):
            if isinstance(fault, OSError) and fault.errno in _SYSTEM_FAULTS:
                raise system_error(path, fault) from None
        detail = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ReadError(
            path, f"it is damaged or cut short, or is not {format} ({detail})"
        ) from error
