"""A scratch database, in which rows wait so that memory does not grow with their number."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mixwell._base.errors import WriteError
from mixwell._base.system import SCRATCH_VARIABLE

# Large pages hold a row whole.
_SETTINGS = "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA cache_size = -1024;"


@contextmanager
def open_scratch() -> Iterator[sqlite3.Connection]:
    # Given no name, SQLite makes a temporary file that even a kill does not leave behind.
    with closing(sqlite3.connect("")) as database:
        try:
            database.executescript(_SETTINGS)
            yield database
        except sqlite3.OperationalError as error:
            raise WriteError(
                f"cannot write a scratch file: {error}; "
                f"set {SCRATCH_VARIABLE} to a folder with room"
            ) from error


def as_key(text: str) -> bytes:
    """SQLite's text cannot hold the bytes of a file name that are not UTF-8."""
    return text.encode(errors="surrogatepass")


def from_key(key: bytes) -> str:
    return key.decode(errors="surrogatepass")
