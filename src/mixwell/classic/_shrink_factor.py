"""Gelman and Rubin's potential scale reduction factor, as R's coda computes it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.arguments import level, whole_number
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.sizes import require_size
from mixwell._diagnostics.statistics import PerVariable, checked_draws
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

TRADITIONAL_LIMIT = 1.1
_FIRST_END = 51
# Beyond this many degrees of freedom, R's `qf` takes the chi-square limit.
_MANY_DEGREES = 4e5


@dataclass(frozen=True, repr=False, eq=False)
class GelmanRubin(Printed):
    """By what factor a longer run could narrow each variable's spread.

    Attributes
    ----------
    point, upper : float or ndarray, shape (...)
        The estimate and its upper confidence limit. The traditional limit is 1.1. If each chain
        is stuck at its own value, `point` is infinite. NaN for a constant or non-finite variable.
    """

    point: PerVariable
    upper: PerVariable


@dataclass(frozen=True, repr=False, eq=False)
class GelmanRubinEvolution(Printed):
    """The shrink factor as it would have looked while the chains grew.

    Attributes
    ----------
    draws : ndarray, shape (step,)
        The length of the chains at each step.
    point, upper : ndarray, shape (step, ...)
        As in `GelmanRubin`. Both should settle near 1, not merely pass through it.
    """

    draws: NDArray[np.int64]
    point: PerVariable
    upper: PerVariable


def gelman_rubin(
    x: DrawsLike,
    *,
    autoburnin: bool = False,
    transform: bool = False,
    alpha: float = 0.05,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> GelmanRubin:
    """Compare the variance within and between whole chains, like coda's `gelman.diag`.

    It misses a drift that the chains share, and chains that differ only in scale; `rhat` does not.

    Parameters
    ----------
    x : array_like, shape (chain, draw, ...), or any other form of draws
        At least 2 chains of 4 draws.
    autoburnin : bool
        Use only the last half of each chain, as coda does by default.
    transform : bool
        Take logits of a variable that lies in (0, 1), and logs of any other positive one.
    alpha : float
        `upper` is the end of a two-sided interval of confidence 1 - `alpha`.
    chain_axis, draw_axis, threads
        As in `mixwell.rhat`.

    References
    ----------
    Gelman and Rubin (1992), Statistical Science 7(4), with the correction of Brooks and Gelman
    (1998), Journal of Computational and Graphical Statistics 7(4).

    Examples
    --------
    >>> print(f"{gelman_rubin([[1, 3, 2, 4], [5, 7, 6, 8]]).point:.2f}")
    3.89
    """
    draws = checked_draws(x, chain_axis, draw_axis)
    require_size(draws, "gelman_rubin", length=4)
    if autoburnin:
        draws = draws.drop_burnin(draws.n_draws - draws.n_draws // 2)
    windows = np.array([[0, draws.n_draws]])
    (point,), (upper,) = _shrink_factors(draws, windows, transform, alpha, threads)
    printout = _printout(draws, "Gelman-Rubin shrink factor", point, upper)
    return GelmanRubin(draws.arrange(point), draws.arrange(upper), printout=printout)


def gelman_rubin_evolution(
    x: DrawsLike,
    *,
    steps: int = 50,
    autoburnin: bool = True,
    transform: bool = False,
    alpha: float = 0.05,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> GelmanRubinEvolution:
    """Repeat `gelman_rubin` on ever longer starts of the chains, like coda's `gelman.plot`.

    Parameters
    ----------
    steps : int
        Most lengths to try, from 51 draws on, besides the full length.
    autoburnin : bool
        Use only the last half of each start, so that a transient leaves the curve as it did the
        chains. The other arguments are those of `gelman_rubin`.
    """
    draws = checked_draws(x, chain_axis, draw_axis)
    require_size(draws, "gelman_rubin_evolution", length=_FIRST_END)
    room = draws.n_draws - _FIRST_END + 1
    count = min(room, whole_number(steps, "steps"))
    ends = np.append(_FIRST_END + np.arange(count) * (room // count), draws.n_draws)
    windows = np.stack([ends - ends // 2 if autoburnin else 0 * ends, ends], axis=1)
    point, upper = _shrink_factors(draws, windows, transform, alpha, threads)
    title = f"Gelman-Rubin shrink factor at the last of {len(ends)} lengths"
    printout = _printout(draws, title, point[-1], upper[-1])
    by_step = (draws.arrange(figures, ["step"]) for figures in (point, upper))
    return GelmanRubinEvolution(ends, *by_step, printout=printout)


def _shrink_factors(
    draws: Draws, windows: NDArray[np.int64], transform: bool, alpha: float, threads: int | None
) -> tuple[FloatArray, FloatArray]:
    from scipy.special import chdtri, fdtri

    require_size(draws, "gelman_rubin", chains=2)
    tail, thread_count = level(alpha, "alpha") / 2, resolve_threads(threads)
    between, correction, degrees = draws.per_variable(
        lambda block: _core.gelman_rubin(block, windows, transform, thread_count)
    )
    others, shrinkage = draws.n_chains - 1, 1 - 1 / np.diff(windows)
    quantile = np.where(
        degrees > _MANY_DEGREES,
        chdtri(others, tail) / others,
        fdtri(others, np.minimum(degrees, _MANY_DEGREES), 1 - tail),
    )
    return (
        np.sqrt(correction * (shrinkage + between)),
        np.sqrt(correction * (shrinkage + quantile * between)),
    )


def _printout(draws: Draws, title: str, point: FloatArray, upper: FloatArray) -> Printout:
    meaning = f"{title}: near 1 if the chains agree; the traditional limit is {TRADITIONAL_LIMIT}."
    return Printout(meaning, draws.name_source, {"point": point, "upper": upper}, upper)
