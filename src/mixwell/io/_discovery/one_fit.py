"""The fit that a folder stands for, by the same grouping as a batch's."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from mixwell._base.errors import ReadError
from mixwell._base.text import some_of
from mixwell.io._discovery.found import Kind
from mixwell.io._discovery.grouping import Group, group_files
from mixwell.io._discovery.listing import Skipped, list_folder
from mixwell.io._discovery.walk import lost_chains, survey
from mixwell.io._source import Source, identify


def fit_in(folder: str) -> tuple[list[Source], list[str]]:
    """Give the files of a folder's fit, and the tables or arrays beside it that are left out."""
    listing = list_folder(folder)
    groups, rest = group_files(listing.files)
    for gap in (gap for gap in listing.gaps if not gap.files):
        raise ReadError(gap.name, gap.reason)
    for lost in lost_chains(listing, groups):
        raise ReadError(lost, "it is named like a chain, but holds no draws; name the fit's files")
    if not groups and listing.folders:
        # Stan's ids may join chains that each have a folder.
        rows = list(islice((row for row in survey([folder]) if not isinstance(row, Skipped)), 2))
        if len(rows) == 1 and isinstance(rows[0], Group) and Path(rows[0].name) == Path(folder):
            groups = [rows[0]]
    if not groups:
        for path in listing.files[:1]:
            identify(path)
        hint = "; for the fits in its subfolders, use mixwell batch" if listing.folders else ""
        raise ReadError(folder, f"the folder holds no files of draws{hint}")
    # A damaged file is the better thing to report.
    for group in groups:
        sources = [file.source or identify(file.path) for file in group.members]
    only_fit(folder, groups)
    return sources, [path for path, kind in rest.items() if kind is Kind.PLAIN]


def only_fit(folder: str, groups: Sequence[Group]) -> Group:
    if len(groups) > 1:
        names = some_of([Path(group.files[0]).name for group in groups])
        raise ReadError(
            folder,
            f"the folder holds {len(groups):,} fits ({names}); "
            "name the files of one, or check them all with mixwell batch",
        )
    if groups[0].doubt:
        raise ReadError(folder, f"{groups[0].doubt}; name the files of one fit")
    return groups[0]
