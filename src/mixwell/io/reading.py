"""`read`: from paths to `Draws`."""

import importlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

from mixwell.draws import Draws
from mixwell.errors import InputError, ReadError
from mixwell.io.discovery import group_files, list_folder
from mixwell.io.options import Options, Progress, resolve_memory
from mixwell.io.source import (
    CODA,
    READERS,
    Source,
    identify,
    is_zarr_folder,
    why_not_a_chain,
)
from mixwell.io.streams import NotDrawsError, system_error
from mixwell.io.text.header import STAN, TABLE
from mixwell.text import some_of
from mixwell.threads import resolve_threads

PathLike: TypeAlias = str | os.PathLike[str]


def read(
    paths: PathLike | Iterable[PathLike],
    *,
    memory: int | str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Draws:
    """Read one fit from a sampler's output. The format is recognised by content.

    Warm-up that the files mark is dropped. Chains are cut to the shortest, and
    `provenance` records their lengths and any that stopped early.

    Parameters
    ----------
    paths : path or iterable of paths
        The fit's files, or their folder.
    memory : int or str, optional
        The most memory for draws, in bytes or as text such as `"2GB"`. A larger fit is read a
        block of variables at a time, with the same results. By default 400 MB, or a third of
        the job's memory limit if that is less.
    threads : int, optional
        Most threads to use.
    progress : callable, optional
        Called on this thread with the bytes read so far and their total.

    Returns
    -------
    Draws

    Raises
    ------
    ReadError
        If a file is missing, damaged or not MCMC output, or if the files are not one fit.
    """
    options = Options(resolve_memory(memory), resolve_threads(threads), progress)
    sources, skipped = _sources_of(_as_paths(paths))
    reader = importlib.import_module(f"mixwell.io.{READERS[_common_format(sources)]}")
    draws: Draws = reader.read(sources, options)
    if skipped:
        note = f"Files that are not chains were left out: {some_of(skipped)}."
        draws.provenance = replace(draws.provenance, notes=(*draws.provenance.notes, note))
    if progress and not sources[0].header and sources[0].format != CODA:
        total = sum(source.size for source in sources)
        progress(total, total)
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


def _as_paths(paths: PathLike | Iterable[PathLike]) -> list[str]:
    items = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    texts = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    if not items or len(texts) < len(items) or any("\0" in text for text in texts):
        raise InputError(f"paths is {paths!r:.80}; give a file, a folder or a list of files")
    return texts


def _sources_of(paths: Sequence[str]) -> tuple[list[Source], list[str]]:
    """Identify the files to read, and list the side files that a pattern such as `fit/*` caught."""
    sources: list[Source] = []
    refusals: list[ReadError] = []
    for path in paths:
        try:
            is_folder = os.path.isdir(path) and not is_zarr_folder(path)  # noqa: PTH112
            for source in _fit_in(path) if is_folder else [identify(path)]:
                if not (cause := source.header and why_not_a_chain(source.header)):
                    sources.append(source)
                elif (run := source.text_header.run) and run.method != "sample":
                    raise ReadError(source.path, cause)
                else:
                    refusals.append(ReadError(source.path, cause))
        except NotDrawsError as error:
            if not path.endswith(".json"):
                raise
            refusals.append(error)
    if refusals and not (sources and sources[0].format == STAN):
        raise refusals[0]
    return sources, [os.path.basename(error.path) for error in refusals]  # noqa: PTH119


def _fit_in(folder: str) -> list[Source]:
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
