"""Walking folders, so that every file ends in a fit, a gap or the count of skipped files."""

import os
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, tee
from pathlib import Path

from mixwell._base.files import PathLike
from mixwell._base.text import some_of
from mixwell.io._discovery.found import Content, Kind
from mixwell.io._discovery.grouping import Group, group_files, settled
from mixwell.io._discovery.listing import Folder, Gap, Lister, Listing, Skipped, trees
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._file_names import common_folder, shape_of
from mixwell.io._source import is_zarr_folder

Entry = Group | Gap | Skipped
# Gives the content of each of some files in turn, or None for one that the walk must open itself.
Scout = Callable[[Iterator[str]], Iterator[Content | None]]
NO_DRAWS = "there are no files of draws under it"
_ARCHIVE = re.compile(r"\.(?:tar|tgz|tbz2?|txz|gz|bz2|xz|zst|lz4|lzma|z|7z|rar)$", re.IGNORECASE)


def find_fits(root: PathLike) -> Iterator[tuple[str, ...]]:
    """Walk a tree, and yield the files of each fit in it.

    Chain files are grouped by Stan's header, and then by the chain's number in their names. Side
    files and hidden files are skipped. A damaged file, a broken link or a folder that cannot be
    listed is yielded for `read` to refuse. `mixwell.batch.list_fits` also gives the doubts about
    the grouping, the runs that left no fit, and every skipped file.

    Parameters
    ----------
    root : path
        A folder, or one file. Links to folders are followed, each folder once.

    Yields
    ------
    tuple of str
        Paths to pass to `read`, in a fixed order.

    Examples
    --------
    >>> [len(files) for files in mixwell.io.find_fits(mixwell.example("eight_schools"))]
    [4]
    """
    path = os.fspath(root)
    if is_zarr_folder(path) or not os.access(path, os.R_OK) or not Path(path).is_dir():
        yield (path,)
        return
    for entry in survey([path]):
        if isinstance(entry, Group):
            yield entry.files
        elif isinstance(entry, Gap) and not os.access(entry.name, os.R_OK):
            yield (entry.name,)


def survey(
    roots: Sequence[str],
    pattern: Pattern | None = None,
    ignore: Sequence[str] = (),
    scout: Scout | None = None,
) -> Iterator[Entry]:
    """Account for every file under the roots, which are folders or files.

    Groups and gaps come when they are settled, and `place` gives their order.
    """
    tops = trees(roots)
    listings, ahead = Lister(pattern, ignore).descend(tops), None
    if scout:
        listings, early = tee(listings)
        ahead = scout(file for listing in early for file in listing.files)
    walk = _Walk(listings, pattern, ahead)
    for top in tops:
        yield from (yield from walk.subtree(top)).skipped
    for group in sorted(settled(walk.held), key=lambda group: group.place):
        home = group.name or common_folder(group.files)
        yield group._replace(name=group.name or (group.files[0] if home in walk.names else home))
        walk.names.add(home)


def lost_chains(listing: Listing, groups: Sequence[Group]) -> list[str]:
    """List the folders that are named like chains, and added nothing to a fit."""
    paths = [*(file for group in groups for file in group.files), *(g.name for g in listing.gaps)]
    return [
        folder.path
        for folder in listing.chain_folders
        if folder.links and not any(f"{path}/".startswith(f"{folder.path}/") for path in paths)
    ]


@dataclass
class _Subtree:
    rows: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    """With no rows, all its files, for the folder above to account for."""
    shapes: set[str] = field(default_factory=set)
    """Those of the names of its own files."""

    def gap(self, folder: str, place: int, advice: str = "") -> Gap:
        lost = [
            Path(p).name
            for p, why in self.skipped
            if why == Kind.UNCLEAR.value or _ARCHIVE.search(p)
        ]
        reason = (
            f"its files are empty, damaged or packed in a way that is not read: {some_of(lost)}"
        )
        files = tuple(each.path for each in self.skipped)
        return Gap(folder, (reason if lost else NO_DRAWS) + advice, files, place)

    def is_like(self, runs: set[str] | None) -> bool:
        """Tell whether it may be a lost run, given the shapes of the files of any beside it."""
        if any(each.reason == Kind.UNCLEAR.value for each in self.skipped):
            return True
        is_packed = any(_ARCHIVE.search(each.path) for each in self.skipped)
        return runs is not None and bool(not self.skipped or is_packed or self.shapes & runs)


class _Walk:
    """It visits the folders in the order of `listings`."""

    def __init__(
        self,
        listings: Iterator[Listing],
        pattern: Pattern | None,
        ahead: Iterator[Content | None] | None,
    ) -> None:
        self._listings, self._pattern, self._ahead = listings, pattern, ahead
        self._places = count(1)
        self.names: set[str] = set()
        self.held: list[Group] = []
        """Groups whose other chains may yet turn up in other folders."""

    def subtree(self, folder: Folder) -> Generator[Entry, None, _Subtree]:
        place, listing, pattern = next(self._places), next(self._listings), self._pattern
        groups, rest = group_files(listing.files, pattern, self._ahead)
        names = (p.rpartition("/")[2] for p in listing.files if rest.get(p) is not Kind.OURS)
        tree = _Subtree(len(groups), listing.skipped, set(map(shape_of, names)))
        for path, kind in rest.items():
            reason = "copied and compressed" if kind is None else kind.value
            tree.skipped.append(
                Skipped(path, "outside the pattern" if pattern and kind else reason)
            )
        yield from self._named(groups, folder)
        for lost in lost_chains(listing, groups):
            inside = {each for each in tree.skipped if each.path.startswith(f"{lost}/")}
            tree.skipped = [each for each in tree.skipped if each not in inside]
            reason = "it is named like a chain, but holds no draws; see --pattern"
            listing.gaps.append(Gap(lost, reason, tuple(sorted(each.path for each in inside))))
        tree.rows += len(listing.gaps)
        yield from (gap._replace(place=next(self._places)) for gap in listing.gaps)
        yield from self._children(listing.folders, tree)
        if tree.rows:
            yield from tree.skipped
        elif folder.is_root:
            yield tree.gap(folder.path, place)
        else:
            return tree
        return _Subtree(max(tree.rows, 1), shapes=tree.shapes)

    def _named(self, groups: Sequence[Group], folder: Folder) -> Iterator[Group]:
        homes = [common_folder(group.files) or "." for group in groups]
        sharing = Counter(homes)
        for group, home in zip(groups, homes, strict=True):
            first = group.files[0]
            is_one_file = len(group.files) == 1 and (folder.depth == 0 or Path(first).is_dir())
            name = first if sharing[home] > 1 or is_one_file else home
            group = group._replace(name=name, place=next(self._places))
            self.names.add(name)
            if group.is_open and not self._pattern:
                # Their headers would be much to hold for a whole study.
                light = tuple(file._replace(source=None) for file in group.members)
                self.held.append(group._replace(members=light))
            else:
                yield group

    def _children(self, folders: Sequence[Folder], tree: _Subtree) -> Iterator[Entry]:
        """A folder without a fit gets a row if it resembles the runs beside it."""
        names, runs, fitless = set(), None, []
        for folder in folders:
            place = next(self._places)
            below = yield from self.subtree(folder)
            tree.rows += below.rows
            if not below.rows:
                fitless.append((folder, below, place))
                continue
            names.add(shape_of(folder.name))
            runs = below.shapes.union(runs or ()) if below.rows == 1 else runs
        for folder, below, place in fitless:
            if folder.links and names and (shape_of(folder.name) in names or below.is_like(runs)):
                tree.rows += 1
                yield below.gap(folder.path, place, "; if it is no run, leave it out with --ignore")
            else:
                tree.skipped += below.skipped
