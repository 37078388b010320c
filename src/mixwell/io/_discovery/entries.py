"""What a survey of folders finds. Each file is in exactly one entry."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeAlias, TypeVar

from mixwell.io._header.stan import Run

Item = TypeVar("Item")


class Traits(NamedTuple):
    """What may tie a file to other chains, whatever it is called."""

    format: str
    columns: int
    """A hash of their names."""
    run: Run | None
    is_one_chain: bool
    """False if only its draws can tell."""
    ids: frozenset[int] = frozenset()
    """Stan's numbers for all the chains of the group, if each has its own."""


class Group(NamedTuple):
    """The files of one fit."""

    files: tuple[str, ...]
    stem: str = ""
    """What their names share, without the suffix."""
    doubt: str = ""
    """Why they may not be one fit."""
    traits: Traits | None = None
    """Those of the first file, unless the user has settled the grouping."""
    is_alone: bool = False
    """It may hold only one chain."""
    neighbour: str = ""
    """If it does, a file that may hold another chain of the same fit."""
    side_files: tuple[str, ...] = ()
    """Those that the reader opens by itself."""
    name: str = ""
    """Its folder if it has one to itself, or else its first file."""
    place: int = 0
    """Its rank in the order of the roots and names."""


class Gap(NamedTuple):
    """Something that looks like a run, and yields no fit."""

    name: str
    reason: str
    files: tuple[str, ...] = ()
    place: int = 0


class Skipped(NamedTuple):
    """A file, or a folder that is not entered, which is in no fit."""

    path: str
    reason: str


Entry: TypeAlias = Group | Gap | Skipped


def split_by(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Put items with equal keys together, in the order of first sight."""
    parts: dict[Hashable, list[Item]] = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return list(parts.values())


def all_differ(values: Iterable[Hashable]) -> bool:
    """Tell whether there are several values, each known and none repeated."""
    listed = list(values)
    return 1 < len(listed) == len(set(listed) - {None})
