"""`read`: from paths to `Draws`."""

import os
from collections.abc import Callable, Iterable
from typing import TypeAlias

from mixwell.draws import Draws
from mixwell.errors import InputError
from mixwell.threads import resolve_threads

PathLike: TypeAlias = str | os.PathLike[str]


def read(
    paths: PathLike | Iterable[PathLike],
    *,
    memory: int | str | None = None,
    threads: int | None = None,
    progress: Callable[[int, int], object] | None = None,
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
    # The readers load on first use, which keeps `import mixwell` quick.
    from mixwell.io.dispatch import read_files
    from mixwell.io.options import Options, resolve_memory

    options = Options(resolve_memory(memory), resolve_threads(threads), progress)
    return read_files(_as_paths(paths), options)


def _as_paths(paths: PathLike | Iterable[PathLike]) -> list[str]:
    items = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    texts = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    if not items or len(texts) < len(items) or any("\0" in text for text in texts):
        raise InputError(f"paths is {paths!r:.80}; give a file, a folder or a list of files")
    return texts
