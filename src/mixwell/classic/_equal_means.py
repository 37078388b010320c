"""Geweke's test: does the start of a chain have the mean of its end?"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.arguments import level, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.results import JudgedVariables
from mixwell._draws.draws import Draws
from mixwell.classic._spectrum import MIN_WINDOW, outcome_of_windows
from mixwell.io._inputs import DrawsLike

_WINDOWS = """
first, last : float
    The shares of the chain in the early and the late window. Each window needs 10 draws."""


@dataclass(frozen=True, repr=False, eq=False)
class Geweke(JudgedVariables, Generic[Form]):
    """The test of each chain, shaped (chain, ...). NaN for a constant or non-finite chain.

    Attributes
    ----------
    z : ndarray
        The early mean minus the late mean, in standard errors.
    p_value : ndarray
        Two-sided, for that one chain and variable.
    outcome : {"pass", "fail", "inconclusive"}
        Of all variables together. The result is true in an `if` only on a pass.
    """

    z: Form
    p_value: Form


@dataclass(frozen=True, repr=False, eq=False)
class GewekeScan(Printed, Generic[Form]):
    """Geweke's z after dropping more and more of each chain.

    Attributes
    ----------
    dropped : ndarray, shape (step,)
        The draws left out at each step.
    z : ndarray, shape (chain, step, ...)
    """

    dropped: NDArray[np.int64]
    z: Form


@of_arrays(Geweke[Array])
@shared_help(windows=_WINDOWS)
def geweke(
    x: DrawsLike,
    *,
    first: float = 0.1,
    last: float = 0.5,
    alpha: float = 0.05,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Geweke[Any]:
    """Test whether each chain starts with the mean that it ends with, like coda's `geweke.diag`.

    It finds warm-up that was left in, and works on one chain, of 82 draws or more by default. It
    cannot see that chains disagree.

    Parameters
    ----------
    $x
    $windows
    alpha : float
        The level of `outcome`, which all chains and variables share.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    Geweke
        The z and p-value of each chain and variable, and the outcome.

    References
    ----------
    $geweke_1992

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(2, 1000))
    >>> x[0, :100] += 1
    >>> result = geweke(x)
    >>> result.z.round(1).tolist(), result.outcome
    ([11.8, -1.9], 'fail')
    """
    from scipy.special import ndtr

    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    require_size(
        draws, f"geweke with first={first} and last={last}", length=_least_length(first, last)
    )
    z = _z_scores(draws, np.array([0]), first, last, threads)[:, 0]
    p_value = 2 * ndtr(-np.abs(z))
    meaning = "Geweke's z: about standard normal for a stationary chain, so 1 in 20 is beyond 1.96."
    printout = Printout(
        meaning,
        draws.name_source,
        {"z": z, "p_value": p_value},
        np.abs(z),
        chain_labels=draws.provenance.chain_labels,
    )
    window = min(first, last) * draws.n_draws
    outcome = outcome_of_windows(draws, p_value, level(alpha), window, threads)
    return Geweke(draws.arrange(z), draws.arrange(p_value), printout=printout, outcome=outcome)


@of_arrays(GewekeScan[Array])
@shared_help(windows=_WINDOWS)
def geweke_scan(
    x: DrawsLike,
    *,
    steps: int = 20,
    first: float = 0.1,
    last: float = 0.5,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> GewekeScan[Any]:
    """Show how much to drop before Geweke's test passes, like coda's `geweke.plot`.

    It repeats the test from evenly spaced starts in the first half of each chain.

    Parameters
    ----------
    $x
    steps : int
        Most starting points to try.
    $windows
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    GewekeScan
        The draws dropped at each step, and the z that follows.

    References
    ----------
    $geweke_1992

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=1000)
    >>> x[:100] += 1
    >>> scan = geweke_scan(x, steps=3)
    >>> scan.dropped.tolist(), scan.z.round(1).tolist()
    ([0, 250, 500], [[11.8, -0.6, 0.4]])
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    require_size(draws, "geweke_scan", length=2 * _least_length(first, last))
    gaps = min(whole_number(steps, "steps", 2), draws.n_draws // 2) - 1
    dropped = -(-np.arange(gaps + 1) * (draws.n_draws - 1) // (2 * gaps))
    z = _z_scores(draws, dropped, first, last, threads)
    columns = {f"z from {dropped[step] + 1}": z[:, step] for step in (0, gaps // 2, gaps)}
    meaning = f"Geweke's z from {gaps + 1} starting points: it settles once warm-up is left out."
    printout = Printout(
        meaning,
        draws.name_source,
        columns,
        np.abs(z).max(axis=1),
        chain_labels=draws.provenance.chain_labels,
    )
    return GewekeScan(dropped, draws.arrange(z, ["chain", "step"]), printout=printout)


def _least_length(first: float, last: float) -> int:
    if level(first, "first") + level(last, "last") > 1:
        raise InputError(f"first ({first}) and last ({last}) overlap; keep their sum within 1")
    return math.floor(min((MIN_WINDOW - 2) / min(first, last), 1e18)) + 2


def _z_scores(
    draws: Draws, dropped: NDArray[np.int64], first: float, last: float, threads: int | None
) -> FloatArray:
    # The bounds count from 1 until they are rounded, so that they round as coda's do.
    start, end = dropped + 1, np.full_like(dropped, draws.n_draws)
    early_end, late_start = np.ceil(start + first * (end - start)), end - last * (end - start)
    bounds = np.stack([dropped, early_end, np.floor(late_start) - 1, end], axis=1)
    windows, thread_count = bounds.astype(np.int64).reshape(-1, 2), resolve_threads(threads)
    return draws.per_variable(lambda block: _core.geweke(block, windows, thread_count))
