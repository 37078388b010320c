"""The fits under some roots: what each is called, and which shard it belongs to."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mixwell._base.arguments import name_list
from mixwell._base.errors import InputError
from mixwell._base.files import Paths, as_path, as_paths
from mixwell._base.strict_json import dumps
from mixwell._base.system import change_time
from mixwell._base.types import Names
from mixwell.io._discovery.grouping import Group
from mixwell.io._discovery.listing import Gap, Skipped
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._discovery.walk import Scout, survey
from mixwell.io._file_names import common_folder
from mixwell.io._source import side_files
from mixwell.io._streams import system_error
from mixwell.io._text.stan_gradients import diagnostic_path

Files = tuple[str, ...]

SEARCH_HELP = """
roots : path or iterable of paths
    Folders to search, or the fits' files.
pattern : str, optional
    Settles the grouping, as in `"{fit}_c{chain}.csv"`. It is matched to the end of each path.
    Files that differ only in `{chain}` and `*` are one fit, and other files are skipped.
ignore : str or iterable of str
    Files and folders to skip, as shell patterns such as `"pilot_*"`."""
_HOW_TO_SETTLE = "say which files form a fit with --pattern, such as '{fit}_c{chain}.csv'"
_MAX_FILES_OF_A_GAP = 1000
_MAX_FITS_PER_BUNDLE = 32
_MAX_BYTES_PER_BUNDLE = 32 << 20


class Fit(NamedTuple):
    """A fit to check, or a run that left none."""

    path: str
    files: Files
    fingerprint: str = ""
    size: int = 0
    problem: str = ""
    """Why it gets no verdict."""
    problem_if_alone: str = ""
    """The same, if it turns out to hold a single chain."""
    truth: str | None = None
    side_files: Files = ()
    place: int = 0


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
        return self.total == 1 or (int(digest(fit.path), 16) - self.number) % self.total == 0


def bundles(fits: Iterable[Fit], count: int, workers: int) -> Iterator[list[Fit]]:
    """Let small fits travel together, since sending one out costs much of what checking it does."""
    most = min(count // (8 * workers), _MAX_FITS_PER_BUNDLE)
    bundle: list[Fit] = []
    for fit in fits:
        bundle.append(fit)
        if len(bundle) >= most or sum(fit.size for fit in bundle) >= _MAX_BYTES_PER_BUNDLE:
            yield bundle
            bundle = []
    if bundle:
        yield bundle


def digest(content: object) -> str:
    return hashlib.sha256(dumps(content).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Search:
    """Where to look for fits, and what the user has said about them."""

    roots: list[str]
    pattern: Pattern | None
    ignore: list[str]
    has_single_chains: bool
    truth: str | None

    @classmethod
    def checked(
        cls,
        roots: Paths,
        pattern: str | None,
        ignore: Names,
        chains: int | None,
        truth: str | os.PathLike[str] | None = None,
    ) -> "Search":
        globs = name_list(ignore, "ignore")
        if not all(Path(glob).parts for glob in globs):
            raise InputError(f"ignore is {ignore!r:.80}; give a name or a pattern such as 'old_*'")
        return cls(
            [Path(root).as_posix() for root in as_paths(roots, "roots")],
            None if pattern is None else Pattern(pattern),
            globs,
            chains == 1,
            None if truth is None else as_path(truth, "truth"),
        )

    def entries(self, scout: Scout | None = None) -> Iterator[Fit | Skipped]:
        for root in self.roots:
            try:
                Path(root).stat()
            except OSError as error:
                raise system_error(root, error) from None
        for entry in survey(self.roots, self.pattern, self.ignore, scout):
            if isinstance(entry, Group):
                yield self._fit(entry)
            elif isinstance(entry, Gap):
                files, rest = entry.files[:_MAX_FILES_OF_A_GAP], entry.files[_MAX_FILES_OF_A_GAP:]
                name, files = _plain(entry.name), tuple(map(_plain, files))
                yield Fit(name, files, problem=entry.reason, place=entry.place)
                yield from (Skipped(_plain(file), "in a run that left no fit") for file in rest)
            else:
                yield entry._replace(path=_plain(entry.path))

    def _fit(self, group: Group) -> Fit:
        name, files = _plain(group.name), tuple(map(_plain, group.files))
        problem, if_alone = group.doubt and f"{group.doubt}; {_HOW_TO_SETTLE}", ""
        if group.neighbour and not self.has_single_chains:
            if_alone = (
                f"it may be one chain of the same fit as {_plain(group.neighbour)}; "
                f"{_HOW_TO_SETTLE}, or give --chains 1 if each chain is a whole fit"
            )
        first = group.members[0]
        if first.columns and not first.is_whole:
            problem = problem or if_alone
        truth = None
        if self.truth is not None:
            has_stem = group.stem and (self.pattern or name in files)
            label = group.stem if has_stem else Path(name).absolute().name
            truth = Path(common_folder(files), self.truth.replace("{fit}", label)).as_posix()
        latent = (diagnostic_path(member.path, member.run) for member in group.members)
        beside = (*side_files(first.path, first.format), *map(str, filter(None, latent)))
        return Fit(name, files, "", 0, problem, if_alone, truth, beside, group.place)


def _plain(path: str) -> str:
    return path.removeprefix("./")


def file_states(files: Files) -> tuple[str, int]:
    """Return a digest that changes whenever one of the files does, and their total size."""
    states, size = hashlib.sha256(), 0
    for file, status in statuses(files):
        # A copy can keep size and modification time, but no program can set the change time.
        state = status and (status.st_size, status.st_mtime_ns, change_time(file, status))
        states.update(ascii((file, state)).encode())
        size += status.st_size if status else 0
    return states.hexdigest(), size


def statuses(files: Files) -> Iterator[tuple[str, os.stat_result | None]]:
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
        return os.stat(file)  # noqa: PTH116
    except OSError:
        return None
