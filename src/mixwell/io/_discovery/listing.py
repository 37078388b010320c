"""Listing a folder, with the folders that each hold one chain opened out into it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from mixwell.io._discovery.entries import Gap, Skipped
from mixwell.io._discovery.names import natural_order, parse_name
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._formats import may_hold_draws
from mixwell.io._source import is_zarr_folder

MAX_DEPTH = 100
OTHER_SUFFIX = "of another type"
_FILE_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,7}$")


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
    return os.path.join(os.path.realpath(path), "")  # noqa: PTH118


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

    def listing(self, folder: Folder) -> Listing:
        """List `folder`, or raise OSError."""
        listing = Listing()
        below = self._add(folder, listing)
        opened = {each.path: each for each in below if self._is_for_a_chain(each.name)}
        if len(opened) < 2 and not self.pattern:
            opened = {}
        listing.folders = [each for each in below if each.path not in opened]
        listing.chain_folders = list(opened.values())
        waiting = listing.chain_folders[::-1]
        while waiting:
            try:
                waiting += reversed(self._add(inner := waiting.pop(), listing))
            except OSError as error:
                listing.gaps.append(unlistable(inner, error))
        return listing

    def _is_for_a_chain(self, name: str) -> bool:
        if self.pattern:
            return self.pattern.is_chain_folder(name)
        return "chain" in name.lower() and parse_name(f"{name}/").chain is not None

    def _add(self, folder: Folder, listing: Listing) -> list[Folder]:
        """Add the folder's own files, and return its subfolders."""
        if folder.depth > MAX_DEPTH:
            raise OSError(f"it lies more than {MAX_DEPTH} folders deep")
        listing.files += folder.files
        below = (
            self._scan(folder, folder.links, listing) if folder.links else folder.folders.values()
        )
        folders = []
        for each in below:
            if each.links and is_zarr_folder(each.path):
                listing.files.append(each.path)
            else:
                folders.append(each)
        return folders

    def _scan(self, folder: Folder, links: Links, listing: Listing) -> Iterator[Folder]:
        for entry in _entries(folder.path):
            if entry.name.startswith("."):
                listing.skipped.append(Skipped(entry.path, "hidden"))
            elif any(PurePath(entry.path).match(glob) for glob in self.ignore):
                listing.skipped.append(Skipped(entry.path, "ignored"))
            elif _is_folder(entry):
                if not entry.is_symlink() or links.is_new(entry.path):
                    yield Folder(entry.path, links, folder.depth + 1)
                else:
                    listing.skipped.append(Skipped(entry.path, "linked twice"))
            elif may_hold_draws(entry.name) or (self.pattern and self.pattern.fit_of(entry.path)):
                listing.files.append(entry.path)
            elif _is_broken_link(entry) and not _FILE_SUFFIX.search(entry.name):
                reason = f"it is a link to {Path(entry.path).readlink()}, which cannot be reached"
                listing.gaps.append(Gap(entry.path, reason, (entry.path,)))
            else:
                listing.skipped.append(Skipped(entry.path, OTHER_SUFFIX))


def unlistable(folder: Folder, error: OSError) -> Gap:
    return Gap(folder.path, (error.strerror or str(error)).lower())


def list_folder(folder: str) -> tuple[list[str], list[os.DirEntry[str]]]:
    """Return the files that may hold draws, and the subfolders, each with numbers in order.

    The files of folders such as `chain_1` and `chain_2` count as the folder's own.
    """
    listing = Lister().listing(Folder(folder, Links(folder)))
    folders = [e for e in _entries(folder) if _is_folder(e) and not e.name.startswith(".")]
    stores = {entry.path for entry in folders}
    return [path for path in listing.files if path not in stores], folders


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        return sorted(listing, key=lambda entry: natural_order(entry.name))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _is_broken_link(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and not os.path.exists(entry.path)  # noqa: PTH110
