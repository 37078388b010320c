"""Telling a run that left no fit from a folder that never was a run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from mixwell._base.text import some_of
from mixwell.io._discovery.entries import Gap, Skipped, split_by
from mixwell.io._discovery.found import INPUT_IN_NAME, Kind
from mixwell.io._discovery.grouping import File
from mixwell.io._discovery.names import shape_of

_USUAL_FOLDER = re.compile(
    r"(?:.*[-_.])?(?:logs?|plots?|figs?|figures?|images?|data(?:sets?)?|inputs?|inits?|truths?|src"
    r"|scripts?|code|docs?|reports?|tables?|summar(?:y|ies)|slurm|te?mp|cache|build)|__pycache__",
    re.IGNORECASE,
)
_ARCHIVE = re.compile(r"\.(?:tar|tgz|tbz2?|txz|gz|bz2|xz|zst|lz4|lzma|z|7z|rar)$", re.IGNORECASE)
NO_DRAWS = "there are no files of draws under it"
_NOT_A_RUN = "if it is no run, leave it out with --ignore"


def is_usual_folder(name: str) -> bool:
    """Tell whether a name is one that projects give to folders that are not runs."""
    return bool(_USUAL_FOLDER.fullmatch(name))


@dataclass
class Remains:
    """The files in and below a folder that are in no fit."""

    skipped: list[Skipped] = field(default_factory=list)
    illegible: list[str] = field(default_factory=list)
    shapes: set[str] = field(default_factory=set)
    """Those of the names that a sampler may have written."""

    @classmethod
    def of(cls, files: Sequence[File], skipped: Sequence[Skipped], reason: str = "") -> "Remains":
        return cls(
            [*skipped, *(Skipped(file.found.path, reason or file.found.reason) for file in files)],
            [
                *(file.found.path for file in files if file.kind is Kind.UNCLEAR),
                *(each.path for each in skipped if _ARCHIVE.search(each.path)),
            ],
            name_shapes([file.found.path for file in files if file.kind is not Kind.OURS]),
        )

    def add(self, other: "Remains") -> None:
        self.skipped += other.skipped
        self.illegible += other.illegible
        self.shapes |= other.shapes

    def gap(self, folder: str, reason: str = "") -> Gap:
        if not reason and self.illegible:
            names = some_of([path.rpartition("/")[2] for path in self.illegible])
            reason = f"its files are empty, damaged or packed in a way that is not read: {names}"
        reason = reason or NO_DRAWS
        return Gap(folder, reason, tuple(each.path for each in self.skipped))


def name_shapes(paths: Sequence[str]) -> set[str]:
    names = (path.rpartition("/")[2] for path in paths)
    return {shape_of(name) for name in names if not name.lower().startswith("readme")}


@dataclass
class Siblings:
    """What the runs in one folder look like."""

    names: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    has_single_run: bool = False

    def add(self, name: str, rows: int, file_shapes: set[str]) -> None:
        self.names.add(shape_of(name))
        if rows == 1:
            self.has_single_run = True
            self.files |= file_shapes

    def gap(self, folder: str, remains: Remains) -> Gap | None:
        """Give a gap for a folder without a fit, if it resembles the runs beside it."""
        name = folder.rpartition("/")[2]
        is_alike = not remains.skipped or remains.illegible or remains.shapes & self.files
        if shape_of(name) in self.names or (
            self.has_single_run and is_alike and not is_usual_folder(name)
        ):
            gap = remains.gap(folder)
            return gap._replace(reason=f"{gap.reason}; {_NOT_A_RUN}")
        return None


def numbered_gap(folder: str, files: Sequence[File], remains: Remains) -> Gap | None:
    """Give a gap for a folder without a fit, if it has numbered files that may be chains."""
    doubtful = [file for file in files if file.kind in (Kind.UNCLEAR, Kind.NUMBERS)]
    for family in split_by(doubtful, lambda file: file.name.shape):
        names = [file.found.path.removeprefix(f"{folder}/") for file in family]
        if len(family) > 1 and not INPUT_IN_NAME.search(names[0]):
            if family[0].kind is Kind.UNCLEAR:
                return remains.gap(folder)
            return remains.gap(
                folder,
                f"nothing says whether {some_of(names)} are draws; if they are, give a --pattern "
                f"such as 'run_{{chain}}.csv', and {_NOT_A_RUN}",
            )
    return None
