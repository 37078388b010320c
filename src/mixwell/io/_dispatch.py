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
from mixwell.io._streams import NotDrawsError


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
    companions: list[str] = []
    for path in paths:
        try:
            found, beside = _sources_at(path, is_alone=len(paths) == 1)
        except NotDrawsError as error:
            if not path.endswith(".json"):
                raise
            refusals.append(error)
            continue
        companions += beside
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


def _sources_at(path: str, *, is_alone: bool) -> tuple[list[Source], list[str]]:
    """Identify a file, or a folder's fit. Also list what is left out as a mere companion."""
    if os.path.isdir(path) and not is_zarr_folder(path):  # noqa: PTH112
        from mixwell.io._discovery.one_fit import fit_in

        return fit_in(path)
    try:
        source = identify(path)
        if is_alone or source.format == STAN or not _is_companion(path):
            return [source], []
    except ReadError:
        if is_alone or not _is_companion(path):
            raise
    return [], [path]


def _is_companion(path: str) -> bool:
    # Stan's files, given by name, need none of the search, which is slow to import.
    from mixwell.io._discovery.found import is_our_output

    return path.endswith(NAMES_SUFFIX) or is_our_output(path)


def _check_has_chains(sources: Sequence[Source], paths: Sequence[str]) -> None:
    if not sources:
        raise ReadError(paths[0], "neither it nor the other files hold draws")
    if all(map(is_generated, sources)):
        raise ReadError(sources[0].path, str(why_not_a_chain(sources[0].text_header)))
