"""Raftery and Lewis's run length for estimating a quantile."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from mixwell import _core
from mixwell._base.arguments import level
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Names
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printed, Printout
from mixwell.io._inputs import DrawsLike


@dataclass(frozen=True, repr=False, eq=False)
class RafteryLewis(Printed, Generic[Form]):
    """What each chain would need, shaped (chain, ...).

    NaN for a non-finite chain, and for one that does not cross the quantile in both directions.

    Attributes
    ----------
    burnin : ndarray
        Draws to drop (M).
    total : ndarray
        Draws to take, `burnin` included (N).
    dependence : ndarray
        `total` over `minimum` (I). Above 5 is suspect.
    thin : ndarray
        The thinning at which the chain's side of the quantile looks like a Markov chain (k).
    minimum : int
        The draws that would do if they were independent (Nmin).
    """

    burnin: Form
    total: Form
    dependence: Form
    thin: Form
    minimum: int


@of_arrays(RafteryLewis[Array])
@shared_help()
def raftery_lewis(
    x: DrawsLike,
    *,
    prob: float = 0.025,
    accuracy: float = 0.005,
    alpha: float = 0.05,
    tolerance: float = 0.001,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> RafteryLewis[Any]:
    """Estimate the draws that pin down the mass below a quantile, like coda's `raftery.diag`.

    It needs a pilot run, of 3,746 draws per chain with the defaults. It sees only on which side of
    that quantile each draw lies, so it is no test of convergence.

    Parameters
    ----------
    $x
    prob, accuracy, alpha : float
        The mass below the quantile at `prob` is to be right to within `accuracy`, with
        probability 1 - `alpha`. These are coda's `q`, `r` and `1 - s`.
    tolerance : float
        How near the stationary probabilities burn-in must bring the chain.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    RafteryLewis
        The burn-in and the run length that each chain would need.

    References
    ----------
    $raftery_1992

    Examples
    --------
    >>> fit = mixwell.read(mixwell.example("eight_schools"))
    >>> raftery_lewis(fit["tau"], accuracy=0.0125).total.tolist()
    [1031.0, 1358.0, 900.0, 1358.0]
    """
    from scipy.special import ndtri

    prob, tolerance = level(prob, "prob"), level(tolerance, "tolerance")
    draws_per_variance = (
        min(-ndtri(level(alpha, "alpha") / 2) / level(accuracy, "accuracy"), 1e12) ** 2
    )
    minimum = math.ceil(prob * (1 - prob) * draws_per_variance)
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    method = f"raftery_lewis with prob={prob:g} and accuracy={accuracy:g}"
    require_size(draws, method, length=max(minimum, 4))

    thin, enter, leave = draws.per_variable(
        lambda block: _core.raftery_lewis(block, prob, thread_count)
    )
    # A chain that crosses only one way has no variance by the formula, and would need no draws.
    # One that always crosses never forgets its start.
    thin = np.where((enter * leave > 0) & (enter * leave < 1), thin, np.nan)
    rate = enter + leave
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = np.log(tolerance * rate / np.maximum(enter, leave)) / np.log(np.abs(1 - rate))
        variance = (2 - rate) * enter * leave / rate**3
    burnin = thin * np.ceil(np.maximum(steps, 0))
    total = burnin + thin * np.ceil(variance * draws_per_variance)

    meaning = (
        f"Raftery-Lewis: the draws that fix the mass below the {prob:g} quantile to within "
        f"{accuracy:g}. Independent draws would need {minimum:,}; a dependence above 5 is suspect."
    )
    columns = {"burnin": burnin, "total": total, "dependence": total / minimum, "thin": thin}
    arranged = {name: draws.arrange(values) for name, values in columns.items()}
    printout = Printout(
        meaning, draws.name_source, columns, total, chain_labels=draws.provenance.chain_labels
    )
    return RafteryLewis(**arranged, minimum=minimum, printout=printout)
