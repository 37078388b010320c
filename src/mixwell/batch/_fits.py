"""The fits under some roots: what each is called, and which shard it belongs to."""

import hashlib
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from mixwell._base.errors import InputError
from mixwell._base.strict_json import dumps
from mixwell.batch._tables import is_result_file
from mixwell.io._discovery import find_fits, group_files
from mixwell.io._streams import system_error

Files = tuple[str, ...]


class Fit(NamedTuple):
    """A fit to check. One without files stands for a root that holds none."""

    path: str
    files: Files
    fingerprint: str = ""
    size: int = 0


class Shard(NamedTuple):
    number: int
    total: int

    @classmethod
    def parse(cls, shard: str | None) -> "Shard":
        match = re.fullmatch(
            r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", "1/1" if shard is None else str(shard)
        )
        if not match or int(match[2]) < max(int(match[1]), 1):
            raise InputError(f"shard is {shard!r}; give I/N with I at most N, such as 3/10")
        return cls(int(match[1]), int(match[2]))

    def holds(self, fit: Fit) -> bool:
        """Go by the path alone, so that fits which appear between array tasks move no other."""
        # Shard N is also shard 0, so job arrays may count from either 0 or 1.
        return (int(digest(fit.path), 16) - self.number) % self.total == 0


def digest(content: object) -> str:
    return hashlib.sha256(dumps(content).encode()).hexdigest()[:32]


def discover(roots: Sequence[Path]) -> Iterator[Fit]:
    """Yield the fits under the roots that are folders, then those among the files."""
    folders: list[str] = []
    loose: dict[Path, list[str]] = defaultdict(list)
    for root in roots:
        try:
            is_folder = stat.S_ISDIR(root.stat().st_mode)
        except OSError as error:
            raise system_error(str(root), error) from None
        (folders if is_folder else loose[root.parent]).append(str(root))
    for folder in folders:
        is_empty = True
        for fit in _named(find_fits(folder), Path(folder)):
            is_empty = False
            yield fit
        if is_empty:
            yield Fit(folder, ())
    # A shell pattern names chain files one by one, and no chain may pass for a fit.
    for parent, files in loose.items():
        groups = group_files(list(dict.fromkeys(files)), assume_draws=not folders)
        yield from _named(([found.path for found in group] for group in groups), parent)


def _named(groups: Iterable[Sequence[str]], root: Path) -> Iterator[Fit]:
    fits = filter(None, map(_without_results, groups))
    for folder, neighbours in groupby(fits, key=lambda files: Path(files[0]).parent):
        first, *others = neighbours
        is_one_file = len(first) == 1 and (folder == root or Path(first[0]).is_dir())
        yield Fit(first[0] if others or is_one_file else str(folder), first)
        yield from (Fit(files[0], files) for files in others)


def _without_results(files: Sequence[str]) -> Files:
    return tuple(str(file) for file in map(Path, files) if not is_result_file(file))


def file_states(files: Files) -> tuple[str, int]:
    """Return a digest that changes whenever one of the files does, and their total size."""
    states, size = hashlib.sha256(), 0
    for file, status in _statuses(files):
        # A copy can keep size and modification time, but no program can set the change time.
        state = status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        states.update(ascii((file, state)).encode())
        size += status.st_size if status else 0
    return states.hexdigest(), size


def _statuses(files: Files) -> Iterator[tuple[str, os.stat_result | None]]:
    for file in files:
        status = _status(file)
        if status and stat.S_ISDIR(status.st_mode):
            for folder, subfolders, names in os.walk(file):
                subfolders.sort()
                parts = [f"{folder}/{name}" for name in sorted(names)]
                yield from zip(parts, map(_status, parts), strict=True)
        else:
            yield file, status


def _status(file: str) -> os.stat_result | None:
    try:
        return Path(file).stat()
    except OSError:
        return None
