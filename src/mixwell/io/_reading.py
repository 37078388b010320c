"""`read`: from paths to `Draws`."""

from collections.abc import Callable

from mixwell._base.errors import InputError
from mixwell._base.files import Paths, as_paths
from mixwell._base.threads import resolve_threads
from mixwell._draws.draws import Draws


def read(
    paths: Paths,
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
    from mixwell._base.memory import resolve_memory
    from mixwell.io._dispatch import read_files
    from mixwell.io._options import Options

    options = Options(resolve_memory(memory), resolve_threads(threads), progress)
    if not (files := as_paths(paths, "paths")):
        raise InputError("paths is empty; give a file, a folder or a list of files")
    return read_files(files, options)
