"""Gelman and Rubin's potential scale reduction factor, as R's coda computes it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.arguments import level, whole_number
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import TRADITIONAL_RHAT
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.results import JudgedVariables, outcome_of_all
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

_FIRST_END = 51
# Beyond this many degrees of freedom, R's `qf` takes the chi-square limit.
_MANY_DEGREES = 4e5
_OPTIONS = """
transform : bool
    Take logits of a variable that lies in (0, 1), and logs of any other positive one.
alpha : float
    `upper` is the end of a two-sided interval of confidence 1 - `alpha`."""


@dataclass(frozen=True, repr=False, eq=False)
class GelmanRubin(JudgedVariables, Generic[Form]):
    """By what factor a longer run could narrow each variable's spread.

    Attributes
    ----------
    point, upper : float or ndarray, shape (...)
        The estimate and its upper confidence limit. The traditional limit is 1.1. If each chain
        is stuck at its own value, `point` is infinite. NaN for a constant or non-finite variable.
    outcome : {"pass", "fail", "inconclusive"}
        A fail if any `point` is above 1.1, and inconclusive if only an `upper` is. The result is
        true in an `if` only on a pass.
    """

    point: Form
    upper: Form


@dataclass(frozen=True, repr=False, eq=False)
class GelmanRubinEvolution(Printed, Generic[Form]):
    """The shrink factor as it would have looked while the chains grew.

    Attributes
    ----------
    draws : ndarray, shape (step,)
        The length of the chains at each step.
    point, upper : ndarray, shape (step, ...)
        The estimate and its upper limit. Both should settle near 1, not merely pass through it.
    """

    draws: NDArray[np.int64]
    point: Form
    upper: Form


@of_arrays(GelmanRubin[Array])
@shared_help(options=_OPTIONS)
def gelman_rubin(
    x: DrawsLike,
    *,
    autoburnin: bool = False,
    transform: bool = False,
    alpha: float = 0.05,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> GelmanRubin[Any]:
    """Compare the variance within and between whole chains, like coda's `gelman.diag`.

    It needs 2 chains of 4 draws. It misses a drift that the chains share, and chains that differ
    only in scale; `rhat` does not.

    Parameters
    ----------
    $x
    autoburnin : bool
        Use only the last half of each chain, as coda does by default.
    $options
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    GelmanRubin
        Each variable's shrink factor and its upper limit, and the outcome.

    References
    ----------
    $gelman_1992

    $brooks_1998

    Examples
    --------
    >>> result = gelman_rubin([[1, 3, 2, 4], [5, 7, 6, 8]])
    >>> print(f"{result.point:.2f}", result.outcome)
    3.89 fail
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    require_size(draws, "gelman_rubin", length=4)
    if autoburnin:
        draws = draws.drop_burnin(draws.n_draws - draws.n_draws // 2)
    windows = np.array([[0, draws.n_draws]])
    (point,), (upper,) = _shrink_factors(draws, windows, transform, alpha, threads)
    printout = _printout(draws, "Gelman-Rubin shrink factor", point, upper)
    outcome = outcome_of_all(draws, point > TRADITIONAL_RHAT, ~(upper <= TRADITIONAL_RHAT))
    return GelmanRubin(
        draws.arrange(point), draws.arrange(upper), printout=printout, outcome=outcome
    )


@of_arrays(GelmanRubinEvolution[Array])
@shared_help(options=_OPTIONS)
def gelman_rubin_evolution(
    x: DrawsLike,
    *,
    steps: int = 50,
    autoburnin: bool = True,
    transform: bool = False,
    alpha: float = 0.05,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> GelmanRubinEvolution[Any]:
    """Show whether the shrink factor has settled near 1, like coda's `gelman.plot`.

    It repeats `gelman_rubin` on ever longer starts of the chains.

    Parameters
    ----------
    $x
    steps : int
        Most lengths to try, from 51 draws on, besides the full length.
    autoburnin : bool
        Use only the last half of each start, so that a transient leaves the curve as it did the
        chains.
    $options
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    GelmanRubinEvolution
        The lengths, and the shrink factor at each.

    References
    ----------
    $gelman_1992

    $brooks_1998

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> curve = gelman_rubin_evolution(tau, steps=3)
    >>> curve.draws.tolist(), curve.point.round(2).tolist()
    ([51, 367, 683, 1000], [1.17, 1.01, 1.03, 1.01])
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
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
    meaning = f"{title}: near 1 if the chains agree; the traditional limit is {TRADITIONAL_RHAT}."
    return Printout(meaning, draws.name_source, {"point": point, "upper": upper}, upper)
