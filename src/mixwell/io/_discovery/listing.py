"""Listing a folder, with the folders that each hold one chain opened out into it.

Paths are spelt with slashes on every system, so that patterns and result files mean the same.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

from mixwell._base.system import is_link, with_slashes
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._file_names import natural_order, parse_name
from mixwell.io._formats import may_hold_draws
from mixwell.io._source import is_zarr_folder

MAX_DEPTH = 100
_FILE_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,7}$")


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


class Links:
    """Lets a walk follow links to folders, and enter each folder once."""

    def __init__(self, root: str) -> None:
        self._inside, self._followed = _real_folder(root), set[str]()

    def is_new(self, link: str) -> bool:
        target = _real_folder(link)
        above = (target[: slash.end()] for slash in re.finditer("/", target))
        is_related = self._inside.startswith(target) or target.startswith(self._inside)
        if is_related or not self._followed.isdisjoint(above):
            return False
        self._followed.add(target)
        return True


def _real_folder(path: str) -> str:
    return with_slashes(os.path.join(os.path.realpath(path), ""))  # noqa: PTH118


@dataclass
class Folder:
    path: str
    links: Links | None = None
    """None for a folder above the roots, of which only `files` and `folders` count."""
    depth: int = 0
    files: list[str] = field(default_factory=list)
    folders: "dict[str, Folder]" = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_root(self) -> bool:
        return self.links is not None and self.depth == 0


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    """Those that may hold draws. A Zarr store counts as a file."""
    folders: list[Folder] = field(default_factory=list)
    chain_folders: list[Folder] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


@dataclass(frozen=True)
class Lister:
    pattern: Pattern | None = None
    ignore: Sequence[str] = ()

    def descend(self, folders: Sequence[Folder]) -> Iterator[Listing]:
        """List each folder, and then those below it."""
        for folder in folders:
            yield (listing := self.listing(folder))
            yield from self.descend(listing.folders)

    def listing(self, folder: Folder) -> Listing:
        listing = Listing()
        below = self._add(folder, listing)
        opened = {each.path: each for each in below if self._is_for_a_chain(each.name)}
        if len(opened) < 2 and not self.pattern:
            opened = {}
        listing.folders = [each for each in below if each.path not in opened]
        listing.chain_folders = list(opened.values())
        waiting = listing.chain_folders[::-1]
        while waiting:
            waiting += reversed(self._add(waiting.pop(), listing))
        return listing

    def _is_for_a_chain(self, name: str) -> bool:
        if self.pattern:
            return self.pattern.is_chain_folder(name)
        return "chain" in name.lower() and parse_name(f"{name}/").is_chain

    def _add(self, folder: Folder, listing: Listing) -> list[Folder]:
        """Add the folder's own files, and return its subfolders."""
        listing.files += folder.files
        try:
            if folder.depth > MAX_DEPTH:
                raise OSError(f"it lies more than {MAX_DEPTH} folders deep")
            scanned = [*self._scan(folder, folder.links, listing)] if folder.links else []
        except OSError as error:
            listing.gaps.append(Gap(folder.path, (error.strerror or str(error)).lower()))
            return []
        below = [*scanned, *folder.folders.values()]
        stores = {each.path: None for each in below if each.links and is_zarr_folder(each.path)}
        listing.files += stores
        return [each for each in below if each.path not in stores]

    def _scan(self, folder: Folder, links: Links, listing: Listing) -> Iterator[Folder]:
        with os.scandir(folder.path) as found:
            entries = sorted(found, key=lambda entry: natural_order(entry.name))
        for entry in entries:
            path, is_linked = with_slashes(entry.path), is_link(entry)
            if entry.name.startswith("."):
                listing.skipped.append(Skipped(path, "hidden"))
            elif any(PurePath(path).match(glob) for glob in self.ignore):
                listing.skipped.append(Skipped(path, "ignored"))
            elif os.path.isdir(path) if is_linked else entry.is_dir():  # noqa: PTH112
                if not is_linked or links.is_new(path):
                    yield Folder(path, links, folder.depth + 1)
                else:
                    listing.skipped.append(Skipped(path, "linked twice"))
            elif may_hold_draws(entry.name) or (self.pattern and self.pattern.fit_of(path)):
                listing.files.append(path)
            elif not _FILE_SUFFIX.search(entry.name) and not os.path.exists(path):  # noqa: PTH110
                reason = f"it is a link to {os.path.realpath(path)}, which cannot be reached"
                listing.gaps.append(Gap(path, reason, (path,)))
            else:
                listing.skipped.append(Skipped(path, "of another type"))


def list_folder(folder: str) -> Listing:
    """List one folder. The files of folders such as `chain_1` and `chain_2` count as its own."""
    return Lister().listing(Folder(with_slashes(folder), Links(folder)))


def trees(roots: Sequence[str]) -> list[Folder]:
    """Hang the roots in one tree, since they too may be chains of one fit, or runs side by side."""
    real_folders = {Path(root).resolve() for root in roots if Path(root).is_dir()}
    top, apart, seen = Folder(""), [], set()
    for root in map(Path, roots):
        real = root.resolve() if root.is_dir() else root.parent.resolve() / root.name
        above = next((folder for folder in real.parents if folder in real_folders), None)
        if real in seen or (above and "/." not in f"/{real.relative_to(above).as_posix()}"):
            continue
        seen.add(real)
        if above:
            apart.append(parent := Folder(root.parent.as_posix()))
        else:
            parent = top
            for folder in reversed(real.parents):
                parent = parent.folders.setdefault(folder.as_posix(), Folder(folder.as_posix()))
        if real in real_folders:
            parent.folders[real.as_posix()] = Folder(root.as_posix(), Links(str(root)))
        else:
            parent.files.append(root.as_posix())
    return [top, *apart]
