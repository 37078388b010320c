"""Finding fits in folders, and grouping their chain files."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from mixwell._base.errors import MissingExtraError, ReadError
from mixwell._base.files import PathLike
from mixwell.io._formats import CODA, NPY, NPZ, PARQUET, TABLE
from mixwell.io._header.parse import starts_like_a_trace_log
from mixwell.io._source import Source, identify, is_zarr_folder, why_not_a_chain
from mixwell.io._streams import NotDrawsError, open_stream

# A file with one of the first suffixes is expected to be readable. The others are put to many uses.
_DATA_SUFFIXES = {
    *("csv", "tsv", "p", "parquet", "npy", "npz"),
    *("nc", "nc4", "netcdf", "h5", "hdf5", "zarr"),
}
_OTHER_SUFFIXES = {"txt", "log", "json", "zip", "dat", "out", "ind", "pq", "hdf"}
_ARCHIVE_SUFFIXES = (".zarr.zip", ".json.zip")
_TRACE_LOG_PREAMBLE_BYTES = 1 << 20
_DRAWS_IN_NAME = re.compile(r"chain|draws|samples|trace|posterior|mcmc", re.IGNORECASE)
CHAIN_IN_NAME = re.compile(r"(?<=chain)[-_. ]?\d+", re.IGNORECASE)
_CHAIN_NUMBERS = (
    CHAIN_IN_NAME,
    # CmdStanR writes model-time-chain-run.csv.
    re.compile(r"(?<=-\d{12}-)\d+(?=-\w+\.csv$)"),
    re.compile(r"\d+(?=\D*\.\w+$)"),
)
# Only gzip is read. A chain packed otherwise must be refused, and not passed over.
_PACKED = re.compile(r"\.(?:gz|bz2|xz|zst)$", re.IGNORECASE)
_CODA_PART = re.compile(r"(?:index|(?:chain)?\d*)\.\w+(?:\.gz)?$", re.IGNORECASE)


class _Kind(Enum):
    CHAINS = auto()  # Some or all of a fit's chains, to be grouped with its namesakes.
    FIT = auto()  # A whole fit.
    NUMBERS = auto()  # A table or array with no sign of being draws.
    BROKEN = auto()
    NOT_MCMC = auto()  # Worth refusing aloud only if the folder has no fit.
    SIDE = auto()


@dataclass(frozen=True)
class Found:
    path: str
    kind: _Kind
    source: Source | None = None


def find_fits(root: PathLike) -> Iterator[tuple[str, ...]]:
    """Walk a tree, and yield the files of each fit in it.

    Chain files belong together if they share a folder, their names differ only in the chain
    number and, for Stan, they name the same model and data file. Side files and hidden files are
    skipped. A damaged file, or a folder that cannot be listed, is yielded for `read` to refuse.

    Parameters
    ----------
    root : path
        A folder, or one file. Links to folders are followed, each folder once.

    Yields
    ------
    tuple of str
        Paths to pass to `read`, in a fixed order.
    """
    waiting, linked = [os.fspath(root)], set[str]()
    inside = os.path.join(os.path.realpath(root), "")  # noqa: PTH118
    while waiting:
        folder = waiting.pop()
        if is_zarr_folder(folder):
            yield (folder,)
            continue
        try:
            files, folders = list_folder(folder)
        except OSError:
            yield (folder,)
            continue
        for group in group_files(files):
            yield tuple(found.path for found in group)
        below = [
            entry.path
            for entry in folders
            if not entry.is_symlink() or _is_new_target(entry.path, inside, linked)
        ]
        waiting += reversed(below)


def _is_new_target(link: str, inside: str, linked: set[str]) -> bool:
    target = os.path.join(os.path.realpath(link), "")  # noqa: PTH118
    above = (target[: slash.end()] for slash in re.finditer("/", target))
    if inside.startswith(target) or target.startswith(inside) or not linked.isdisjoint(above):
        return False
    linked.add(target)
    return True


def list_folder(folder: str) -> tuple[list[str], list[os.DirEntry[str]]]:
    """Return the files that may hold draws, and the subfolders, each with numbers in order."""
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not entry.name.startswith(".")]
    entries.sort(key=lambda entry: natural_order(entry.name))
    files, folders = [], []
    for entry in entries:
        if _is_folder(entry):
            folders.append(entry)
        elif _suffix(entry.name) in _DATA_SUFFIXES or _suffix(entry.name) in _OTHER_SUFFIXES:
            files.append(entry.path)
    return files, folders


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def natural_order(name: str) -> list[str]:
    """Sort `chain_2` before `chain_10`."""
    return [
        *(part.zfill(24) if part.isdecimal() else part for part in re.split(r"(\d+)", name)),
        name,
    ]


def _suffix(name: str) -> str:
    return _PACKED.sub("", name).lower().rpartition(".")[2]


def group_files(paths: Sequence[str], *, assume_draws: bool = False) -> list[list[Found]]:
    """Group one folder's files into fits. `assume_draws` falls back on plain numbers."""
    present = set(paths)
    # `gzip --keep` leaves two copies of one chain.
    copies = {path for path in paths if _PACKED.search(path) and _PACKED.sub("", path) in present}
    files = [_examine(path) for path in paths if path not in copies]
    namesakes: dict[str, list[Found]] = defaultdict(list)
    for found in files:
        namesakes[_name_pattern(found)].append(found)
    groups = [group for family in namesakes.values() for group in _fits_among(family)]
    if not groups and assume_draws:
        groups = _all_of_kind(_Kind.NUMBERS, namesakes)
    return groups or _all_of_kind(_Kind.NOT_MCMC, {"": files})


def _all_of_kind(kind: _Kind, families: dict[str, list[Found]]) -> list[list[Found]]:
    groups = ([found for found in family if found.kind is kind] for family in families.values())
    return [group for group in groups if group]


def _fits_among(family: Sequence[Found]) -> list[list[Found]]:
    """Split files whose names differ only in a number."""
    runs: dict[object, list[Found]] = defaultdict(list)
    for found in family:
        if found.kind is _Kind.FIT:
            runs[found.path].append(found)
        elif found.kind is _Kind.CHAINS and found.source:
            run = found.source.header and found.source.header.run
            data = run and (run.model, os.path.basename(run.data))  # noqa: PTH119
            runs[found.source.format, data].append(found)
    groups = list(runs.values())
    if len(groups) == 1 and groups[0][0].kind is _Kind.CHAINS:
        # A namesake that does not look like a chain is most likely a damaged one.
        return [list(family)]
    broken = [found for found in family if found.kind is _Kind.BROKEN]
    return groups + ([[found] for found in broken] if groups or not broken else [broken])


def _name_pattern(found: Found) -> str:
    name = _PACKED.sub("", os.path.basename(found.path))  # noqa: PTH119
    if found.source and found.source.format == CODA:
        return f"{coda_stem(name)}chain/.txt"
    for number in _CHAIN_NUMBERS:
        if matches := list(number.finditer(name)):
            return f"{name[: matches[-1].start()]}/{name[matches[-1].end() :]}"
    return name


def coda_stem(path: str) -> str:
    """Return what the paths of a CODA index and its chains have in common."""
    return _CODA_PART.sub("", path)


def _examine(path: str) -> Found:
    name = os.path.basename(path)  # noqa: PTH119
    is_expected = _suffix(name) in _DATA_SUFFIXES or name.lower().endswith(_ARCHIVE_SUFFIXES)
    try:
        source = identify(path)
        return Found(path, _kind_of(source, name), source)
    except MissingExtraError:
        return Found(path, _Kind.FIT)
    except ReadError as error:
        if not is_expected:
            return Found(path, _Kind.BROKEN if _is_begun_trace_log(path) else _Kind.SIDE)
        is_other_data = isinstance(error, NotDrawsError) and not _DRAWS_IN_NAME.search(name)
        return Found(path, _Kind.NOT_MCMC if is_other_data else _Kind.BROKEN)


def _is_begun_trace_log(path: str) -> bool:
    """Tell a run that died before its first sample from a console log of the same suffix."""
    with suppress(ReadError), open_stream(path) as stream:
        return starts_like_a_trace_log(stream.read(_TRACE_LOG_PREAMBLE_BYTES))
    return False


def _kind_of(source: Source, name: str) -> _Kind:
    header = source.header
    if header and why_not_a_chain(header):
        return _Kind.NOT_MCMC if header.run else _Kind.SIDE
    if header and header.format == TABLE:
        has_chains = "chain" in header.layout.roles.keys
        # A sampler's console output also splits into columns, some of them words.
        is_wordy = header.layout.roles.notes and (header.layout.separator == " " or not has_chains)
        if (is_wordy or header.is_ragged) and _suffix(name) in _OTHER_SUFFIXES:
            return _Kind.NUMBERS
        if has_chains:
            return _Kind.CHAINS if CHAIN_IN_NAME.search(name) else _Kind.FIT
        is_draws = "lp__" in header.layout.columns or _DRAWS_IN_NAME.search(name)
        return _Kind.CHAINS if is_draws else _Kind.NUMBERS
    if header or source.format == CODA or CHAIN_IN_NAME.search(name):
        return _Kind.CHAINS
    if source.format in (NPY, NPZ) and not _DRAWS_IN_NAME.search(name):
        return _Kind.NUMBERS
    if source.format == PARQUET and not _DRAWS_IN_NAME.search(name):
        from mixwell.io._arrow import has_chain_column

        return _Kind.FIT if has_chain_column(source.path) else _Kind.NUMBERS
    return _Kind.FIT
