"""Walking folders, so that every file ends in a fit, a gap or the count of skipped files."""

import os
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, filterfalse
from pathlib import Path

from mixwell._base.files import PathLike
from mixwell.io._discovery.entries import Entry, Gap, Group, Skipped
from mixwell.io._discovery.grouping import sort_files
from mixwell.io._discovery.listing import Folder, Links, Lister, Listing, unlistable
from mixwell.io._discovery.lone import is_open, settled
from mixwell.io._discovery.names import common_folder
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._discovery.runs import Remains, Siblings, is_usual_folder, name_shapes, numbered_gap
from mixwell.io._source import is_zarr_folder


def find_fits(root: PathLike) -> Iterator[tuple[str, ...]]:
    """Walk a tree, and yield the files of each fit in it.

    Chain files are grouped by what they say (Stan's model, data, id and seed), and then by their
    names. Side files and hidden files are skipped. A damaged file, a broken link or a folder that
    cannot be listed is yielded for `read` to refuse. `mixwell.batch.list_fits` also gives the
    doubts about the grouping, the runs that left no fit, and every skipped file.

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
    walk, waiting = _Walk(Lister()), []
    for entry in walk.whole(Folder(path, Links(path))):
        if isinstance(entry, Group):
            waiting.append((entry.place, entry.files))
        elif isinstance(entry, Gap) and not os.access(entry.name, os.R_OK):
            waiting.append((entry.place, (entry.name,)))
        if waiting and not walk.has_held:
            yield waiting.pop()[1]
    yield from (files for _, files in sorted(waiting))


def survey(
    roots: Sequence[str], pattern: Pattern | None = None, ignore: Sequence[str] = ()
) -> Iterator[Entry]:
    """Account for every file under the roots, which are folders or files.

    Groups and gaps come when they are settled, and `place` gives their order.
    """
    folders = {root for root in roots if Path(root).is_dir()}
    # Where only files are named, as by a shell pattern, the user has said that they are draws.
    walk = _Walk(Lister(pattern, ignore), assume_draws=not folders)
    for top in _trees(roots, folders):
        yield from walk.whole(top)


def _trees(roots: Sequence[str], folders: set[str]) -> list[Folder]:
    """Hang the roots in one tree, since they too may be chains of one fit, or runs side by side."""
    real_folders = {Path(root).resolve() for root in folders}
    top, apart, seen = Folder(""), [], set()
    for root in map(Path, roots):
        is_folder = str(root) in folders
        real = root.resolve() if is_folder else root.parent.resolve() / root.name
        above = next((folder for folder in real.parents if folder in real_folders), None)
        if real in seen or (above and "/." not in f"/{real.relative_to(above)}"):
            continue
        seen.add(real)
        if above:
            apart.append(parent := Folder(str(root.parent)))
        else:
            parent = top
            for folder in reversed(real.parents):
                parent = parent.folders.setdefault(folder.name, Folder(str(folder)))
        if is_folder:
            parent.folders[real.name] = Folder(str(root), Links(str(root)))
        else:
            parent.files.append(str(root))
    return [top, *apart]


@dataclass
class _Subtree:
    rows: int = 0
    held: list[Group] = field(default_factory=list)
    """Groups whose other chains may yet turn up in other folders."""
    remains: Remains = field(default_factory=Remains)
    """With no rows, all the files, for the folder above to account for."""
    shapes: set[str] = field(default_factory=set)


class _Walk:
    def __init__(self, lister: Lister, *, assume_draws: bool = False) -> None:
        self._lister, self._assume_draws = lister, assume_draws
        self._places = count(1)
        self.has_held = False

    def whole(self, top: Folder) -> Iterator[Entry]:
        tree = yield from self._subtree(top, is_aside=False)
        yield from tree.held
        yield from tree.remains.skipped

    def _subtree(self, folder: Folder, is_aside: bool) -> Generator[Entry, None, _Subtree]:
        place = next(self._places)
        try:
            listing = self._lister.listing(folder)
        except OSError as error:
            yield unlistable(folder, error)._replace(place=place)
            return _Subtree(rows=1)
        pattern = self._lister.pattern
        groups, rest, copies, _ = sort_files(
            listing.files, pattern, assume_draws=self._assume_draws
        )
        skipped = [*listing.skipped, *(Skipped(path, "copied and compressed") for path in copies)]
        remains = Remains.of(rest, skipped, "outside the pattern" if pattern else "")
        tree = _Subtree(remains=remains, shapes=name_shapes(listing.files))
        for group in _named(groups, folder):
            tree.rows, group = tree.rows + 1, group._replace(place=next(self._places))
            if is_open(group):
                tree.held.append(group)
                self.has_held = True
            else:
                yield group
        for gap in (*listing.gaps, *_lost_chains(listing, groups, remains)):
            tree.rows += 1
            yield gap._replace(place=next(self._places))
        # What lies below a single fit is most likely that fit's other output.
        yield from self._children(listing.folders, tree, is_aside or len(groups) == 1)
        if not tree.rows:
            may_be_run = folder.links and not is_aside and not pattern
            own = numbered_gap(folder.path, rest, remains) if may_be_run else None
            if not (own := own or (remains.gap(folder.path) if folder.is_root else None)):
                return tree
            yield own._replace(place=place)
            return _Subtree(rows=1)
        yield from remains.skipped
        tree.remains = Remains()
        return tree

    def _children(
        self, folders: Sequence[Folder], tree: _Subtree, is_aside: bool
    ) -> Iterator[Entry]:
        siblings, fitless = Siblings(), []
        for folder in folders:
            place, is_usual = next(self._places), folder.depth > 0 and is_usual_folder(folder.name)
            below = yield from self._subtree(folder, is_aside or is_usual)
            tree.rows += below.rows
            tree.held += below.held
            if below.rows:
                siblings.add(folder.name, below.rows, below.shapes)
            else:
                fitless.append((folder, below.remains, place))
        for folder, remains, place in fitless:
            if folder.links and (gap := siblings.gap(folder.path, remains)):
                tree.rows += 1
                yield gap._replace(place=place)
            else:
                tree.remains.add(remains)
        if folders and len(tree.held) > 1:
            groups = settled(tree.held)
            tree.rows -= len(tree.held) - len(groups)
            own_folder = common_folder(groups[0].files) if tree.rows == 1 else ""
            groups = [g._replace(name=g.name or own_folder or g.files[0]) for g in groups]
            tree.held = list(filter(is_open, groups))
            yield from filterfalse(is_open, groups)


def _named(groups: Sequence[Group], folder: Folder) -> Iterator[Group]:
    homes = [common_folder(group.files) or "." for group in groups]
    sharing = Counter(homes)
    for group, home in zip(groups, homes, strict=True):
        first = group.files[0]
        is_one_file = len(group.files) == 1 and (folder.depth == 0 or Path(first).is_dir())
        yield group._replace(name=first if sharing[home] > 1 or is_one_file else home)


def _lost_chains(listing: Listing, groups: Sequence[Group], remains: Remains) -> list[Gap]:
    """Give a gap for each chain's folder that added nothing to a fit, and move its files there."""
    if not listing.chain_folders:
        return []
    paths = [*(file for group in groups for file in group.files), *(g.name for g in listing.gaps)]
    used = {folder for path in map(Path, paths) for folder in (path, *path.parents)}
    lost = {
        Path(folder.path): list[str]()
        for folder in listing.chain_folders
        if Path(folder.path) not in used and folder.links and not is_usual_folder(folder.name)
    }
    kept = []
    for skipped in remains.skipped:
        if home := next((above for above in Path(skipped.path).parents if above in lost), None):
            lost[home].append(skipped.path)
        else:
            kept.append(skipped)
    remains.skipped = kept
    reason = "it is named like a chain, but nothing in it is known to be draws; see --pattern"
    return [Gap(str(folder), reason, tuple(files)) for folder, files in lost.items()]
