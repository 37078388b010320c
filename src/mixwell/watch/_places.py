"""Which files the paths stand for at the moment: each is a file, a folder or a pattern."""

import glob
from collections.abc import Sequence
from pathlib import Path

from mixwell._base.errors import ReadError
from mixwell._base.text import some_of
from mixwell.io._discovery import Found, group_files, list_folder, natural_order
from mixwell.io._formats import FORMATS, TABLE
from mixwell.io._source import is_generated
from mixwell.io._streams import system_error

# A console log beside the chains grows all the time, but has shown what it is by this size.
_TELLING_BYTES = 1 << 16


class Places:
    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._chains_in: dict[str, list[str]] = {}
        self._listings: dict[str, dict[str, int]] = {}

    def files(self) -> list[str]:
        """List the chains' files. A path that matches nothing yet stands for itself."""
        found = [file for path in self._paths for file in self._expand(path)]
        return list({Path(file).resolve(): file for file in found}.values())

    def _expand(self, path: str) -> list[str]:
        try:
            if Path(path).is_dir():
                return self._in_folder(path)
            if Path(path).exists():
                return [path]
        except FileNotFoundError:  # Something was removed while the folder was being listed.
            return self._chains_in.get(path, [])
        except OSError as error:
            raise system_error(path, error) from None
        # CmdStan writes its settings and metric beside the draws, as JSON.
        matches = [match for match in glob.glob(path) if not match.endswith(".json")]  # noqa: PTH207
        return sorted(matches, key=natural_order) or [path]

    def _in_folder(self, folder: str) -> list[str]:
        files, known = list_folder(folder)[0], self._chains_in.get(folder, [])
        # Recognising files costs a read of each, so it waits until one that is not a chain changes.
        listing = {file: 0 if file in known else Path(file).stat().st_size for file in files}
        if known:
            listing = {file: min(size, _TELLING_BYTES) for file, size in listing.items()}
        if listing != self._listings.get(folder):
            self._listings[folder], self._chains_in[folder] = listing, _one_fit(folder, files)
        return self._chains_in[folder]


def _can_follow(found: Found) -> bool:
    return found.source is not None and FORMATS[found.source.format].can_follow


def _is_stan_table(found: Found) -> bool:
    header = found.source.header if found.source else None
    return header is not None and header.format == TABLE and "lp__" in header.layout.columns


def _one_fit(folder: str, files: Sequence[str]) -> list[str]:
    groups = group_files(files)
    fits = [
        [found.path for found in group if not (found.source and is_generated(found.source))]
        for group in groups
        if any(map(_can_follow, group))
    ]
    # Generated quantities without their fit leave nothing.
    fits = [fit for fit in fits if fit]
    if fits:
        # A chain that has lost its comments reads as a table, and the others must not pass alone.
        fits += [[group[0].path] for group in groups if all(map(_is_stan_table, group))]
    elif others := [found.source for group in groups for found in group if found.source]:
        raise ReadError(
            others[0].path,
            f"only Stan CSV files, trace logs and GetDist chains can be followed, "
            f"not {others[0].format}; use mixwell check, "
            "or give a pattern for the files that are to come",
        )
    if len(fits) > 1:
        names = some_of([Path(fit[0]).name for fit in fits])
        raise ReadError(
            folder, f"the folder holds {len(fits):,} fits ({names}); name the files of one"
        )
    return fits[0] if fits else []
