"""Which files the paths stand for at the moment: each is a file, a folder or a pattern."""

from collections.abc import Sequence
from pathlib import Path

from mixwell._base.errors import ReadError
from mixwell.io._discovery.found import Found, Kind
from mixwell.io._discovery.grouping import group_files
from mixwell.io._discovery.listing import list_folder
from mixwell.io._discovery.one_fit import only_fit
from mixwell.io._file_names import matching
from mixwell.io._formats import FORMATS, TABLE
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
        return [match for match in matching(path) if not match.endswith(".json")] or [path]

    def _in_folder(self, folder: str) -> list[str]:
        files, known = list_folder(folder).files, self._chains_in.get(folder, [])
        # Recognising files costs a read of each, so it waits until one that is not a chain changes.
        listing = {file: 0 if file in known else Path(file).stat().st_size for file in files}
        if known:
            listing = {file: min(size, _TELLING_BYTES) for file, size in listing.items()}
        if listing != self._listings.get(folder):
            self._listings[folder], self._chains_in[folder] = listing, _one_fit(folder, files)
        return self._chains_in[folder]


def _one_fit(folder: str, files: Sequence[str]) -> list[str]:
    # Files that are still empty say nothing yet, and a table may be the data of a run to come.
    def is_telling(file: Found) -> bool:
        return file.kind is Kind.DECLARED or (file.kind is Kind.PLAIN and file.format != TABLE)

    if not (groups := [g for g in group_files(files)[0] if any(map(is_telling, g.members))]):
        return []
    members = only_fit(folder, groups).members
    if not any(file.format and FORMATS[file.format].can_follow for file in members):
        first = next(filter(is_telling, members))
        raise ReadError(
            first.path,
            f"only Stan CSV files, trace logs and GetDist chains can be followed, "
            f"not {first.format}; use mixwell check, "
            "or give a pattern for the files that are to come",
        )
    return [file.path for file in members if not (file.run and file.run.fitted_params)]
