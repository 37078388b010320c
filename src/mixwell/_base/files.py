"""Checking the paths that users give, and writing output files atomically."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from mixwell._base import system
from mixwell._base.errors import InputError, WriteError

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]


def as_path(path: object, name: str) -> str:
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    # Path("") is the working folder, which an unset shell variable does not mean.
    if not text or not isinstance(text, str) or "\0" in text:
        raise InputError(f"{name} is {path!r:.80}; give a path")
    return text


def as_paths(paths: object, name: str) -> list[str]:
    """Check one path, or any number of them."""
    if isinstance(paths, Iterable) and not isinstance(paths, str | bytes):
        return [as_path(path, name) for path in paths]
    return [as_path(paths, name)]


def cannot_write(path: PathLike, error: OSError) -> WriteError:
    return WriteError(f"{os.fspath(path)}: cannot write: {error.strerror or error}")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block ends without error.

    A file that it replaces passes on its permissions and its group.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise WriteError(f"{os.fspath(path)}: cannot write: it is not a regular file")
    temporary = target.with_name(f".mixwell-{os.urandom(6).hex()}.tmp")
    try:
        with system.created_like(target, temporary):
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
        system.replace(temporary, target)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
