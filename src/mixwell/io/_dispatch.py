"""Choosing the files of one fit, and the reader for their format."""

import importlib
import os
from collections.abc import Sequence

from mixwell._base.errors import ReadError
from mixwell._base.text import some_of
from mixwell._draws.draws import Draws
from mixwell.io._formats import CODA, FORMATS, STAN, TABLE
from mixwell.io._header.getdist import NAMES_SUFFIX
from mixwell.io._options import Options
from mixwell.io._source import Source, identify, is_generated, is_zarr_folder, why_not_a_chain
from mixwell.io._streams import NotDrawsError, system_error


def read_files(paths: Sequence[str], options: Options) -> Draws:
    sources, skipped = _sources_of(paths)
    reader = importlib.import_module(f"mixwell.io.{FORMATS[_common_format(sources)].reader}")
    draws: Draws = reader.read(sources, options)
    if skipped:
        draws = draws.with_notes(f"Files that are not chains were left out: {some_of(skipped)}.")
    if options.progress and not sources[0].header and sources[0].format != CODA:
        total = sum(source.size for source in sources)
        options.progress(total, total)
    return draws


def _common_format(sources: Sequence[Source]) -> str:
    first = sources[0]
    # Under an unusual name, a CODA chain is known only by the index that comes with it.
    if {source.format for source in sources} == {CODA, TABLE}:
        return CODA
    for source in sources:
        if source.format != first.format:
            raise ReadError(
                source.path,
                f"its format is {source.format}, but that of {first.path} is {first.format}; "
                "give the files of one fit",
            )
    return first.format


def _sources_of(paths: Sequence[str]) -> tuple[list[Source], list[str]]:
    """Identify the files to read, and list the side files that a pattern such as `fit/*` caught."""
    sources: list[Source] = []
    refusals: list[ReadError] = []
    companions = []
    for path in paths:
        try:
            found = _sources_at(path, is_alone=len(paths) == 1)
        except NotDrawsError as error:
            if not path.endswith(".json"):
                raise
            refusals.append(error)
            continue
        companions += [] if found else [path]
        for source in found:
            cause = source.header and why_not_a_chain(source.header)
            if not cause or is_generated(source):
                sources.append(source)
            elif (run := source.text_header.run) and run.method != "sample":
                raise ReadError(source.path, cause)
            else:
                refusals.append(ReadError(source.path, cause))
    if refusals and not (sources and sources[0].format == STAN):
        raise refusals[0]
    _check_has_chains(sources, paths)
    left_out = (*companions, *(error.path for error in refusals))
    return sources, [os.path.basename(path) for path in left_out]  # noqa: PTH119


def _sources_at(path: str, *, is_alone: bool) -> list[Source]:
    """Identify a file, or a folder's fit. A mere companion of other files gives nothing."""
    if os.path.isdir(path) and not is_zarr_folder(path):  # noqa: PTH112
        return _fit_in(path)
    if is_alone:
        return [identify(path)]
    try:
        source = identify(path)
    except ReadError:
        if _is_companion(path):
            return []
        raise
    return [] if source.format != STAN and _is_companion(path) else [source]


def _is_companion(path: str) -> bool:
    # Stan's files, given by name, need none of the search, which is slow to import.
    from mixwell.io._discovery import is_our_output

    return path.endswith(NAMES_SUFFIX) or is_our_output(path)


def _check_has_chains(sources: Sequence[Source], paths: Sequence[str]) -> None:
    if not sources:
        raise ReadError(paths[0], "neither it nor the other files hold draws")
    if all(map(is_generated, sources)):
        raise ReadError(sources[0].path, str(why_not_a_chain(sources[0].text_header)))


def _fit_in(folder: str) -> list[Source]:
    from mixwell.io._discovery import group_files, list_folder

    try:
        files, folders = list_folder(folder)
    except OSError as error:
        raise system_error(folder, error) from None
    stores = [entry.path for entry in folders if is_zarr_folder(entry.path)]
    groups = group_files(files + stores, assume_draws=True)
    if not groups:
        for path in files[:1]:
            identify(path)
        hint = "; for the fits in its subfolders, use mixwell batch" if folders else ""
        raise ReadError(folder, f"the folder holds no files of draws{hint}")
    fits = [[found.source or identify(found.path) for found in group] for group in groups]
    if len(fits) > 1:
        names = some_of([os.path.basename(fit[0].path) for fit in fits])  # noqa: PTH119
        raise ReadError(
            folder,
            f"the folder holds {len(fits):,} fits ({names}); "
            "name the files of one, or check them all with mixwell batch",
        )
    return fits[0]
