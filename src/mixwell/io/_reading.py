"""`read`: from files or another library's fit to `Draws`."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.files import as_paths
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._draws.choices import READING_HELP, Choices
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike, whole_fit


@shared_help(reading=READING_HELP)
def read(
    paths: DrawsLike,
    *,
    axes: str | None = None,
    split: int | None = None,
    counts: str | None = None,
    log_weights: str | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    memory: int | str | None = None,
    threads: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Draws:
    """Read one fit, to see what mixwell makes of it or to use it in several calls.

    A file's format is recognised by content. Warm-up that the source marks is dropped. Chains
    are cut to the shortest, and `provenance` records their lengths and any that stopped early.

    Parameters
    ----------
    paths : path, iterable of paths, or any other form of draws
        The fit's files or their folder, or any object that `diagnose` takes.
    $reading
    $axes
    $memory
    $threads
    progress : callable, optional
        Called on this thread with the bytes read so far and their total.

    Returns
    -------
    Draws
        The variables, the sampler's statistics and where they came from.

    Raises
    ------
    ReadError
        If a file is missing, damaged or not MCMC output, or if the files are not one fit.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> draws = mixwell.read({"mu": rng.normal(size=(4, 100)), "diverging": np.zeros((4, 100))})
    >>> draws.names, list(draws.stats)
    (('mu',), ['divergent'])
    """
    from mixwell._base.memory import resolve_memory
    from mixwell.io._options import Options

    choices = Choices.checked(axes, split, counts, log_weights)
    options = Options(resolve_memory(memory), resolve_threads(threads), progress, choices)
    if isinstance(paths, list | tuple | set) and not paths:
        raise InputError("paths is empty; give a file, a folder or a list of files")
    if paths is None or np.isscalar(paths):
        paths = as_paths(paths, "paths")
    return whole_fit(paths, chain_axis, draw_axis, options)
