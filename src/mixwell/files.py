"""Atomic writing of output files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mixwell.errors import WriteError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block ends without error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise WriteError(f"{os.fspath(path)}: cannot write: it is not a regular file")
    temporary = target.with_name(f".mixwell-{os.urandom(6).hex()}.tmp")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise WriteError(f"{os.fspath(path)}: cannot write: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()
