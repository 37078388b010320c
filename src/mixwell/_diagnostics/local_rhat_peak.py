"""R-hat-infinity against what chance explains, for each variable."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from mixwell._base.arguments import level
from mixwell._base.help import shared_help
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_RHAT
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.local_rhat_null import (
    SMALLEST_P_VALUE,
    from_pearson,
    to_pearson,
)
from mixwell._diagnostics.results import JudgedVariables, outcome_of_tests, p_value_printout
from mixwell._diagnostics.statistics import Statistic, compute
from mixwell._diagnostics.tails import discounted, peak_limit, peak_tail, undiscounted
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike


@dataclass(frozen=True, eq=False, repr=False)
class RhatInfTest(JudgedVariables, Generic[Form]):
    """R-hat-infinity with its limit. Each figure has the form that `rhat` gives.

    It is true in an `if` only when `outcome` is "pass".

    Attributes
    ----------
    value, limit : float or ndarray
        The chains differ in distribution where `value` is above `limit`.
    p_value : float or ndarray
        Down to 1e-9. NaN if `value` is, or if so few effective draws could never fail.
    ess : float or ndarray
        The effective draws behind the limit, from the autocorrelation within chains.
    alpha : float
    outcome : {"pass", "fail", "inconclusive"}
        For all variables together, which share `alpha`.
    """

    value: Form
    limit: Form
    p_value: Form
    ess: Form
    alpha: float


@of_arrays(RhatInfTest[Array])
@shared_help()
def rhat_inf_test(
    x: DrawsLike,
    *,
    alpha: float = 0.05,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> RhatInfTest[Any]:
    """Test whether the chains of each variable share one distribution, by `rhat_inf`.

    It is the test that `diagnose` makes. Ties and positive autocorrelation make it cautious.

    Parameters
    ----------
    $x
    alpha : float
        The false-alarm rate of each variable's limit, and of the joint `outcome`.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    RhatInfTest

    References
    ----------
    $moins_2025

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = np.stack([rng.normal(0, 0.63, 1000), rng.uniform(-1, 1, 1000)])
    >>> mixwell.rhat_inf_test(x).outcome
    'fail'
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    columns = rhat_inf_figures(draws, level(alpha), threads=threads)
    printout = p_value_printout("R-hat-infinity", draws, columns, alpha)
    outcome = outcome_of_tests(draws, columns["p_value"], alpha, columns["ess"])
    value, limit, p_value, ess = map(draws.arrange, columns.values())
    return RhatInfTest(value, limit, p_value, ess, alpha, printout=printout, outcome=outcome)


def rhat_inf_figures(draws: Draws, alpha: float, threads: int | None) -> dict[str, FloatArray]:
    """Give the figures of `RhatInfTest`, flat."""
    require_size(draws, "R-hat-infinity", chains=2, length=MIN_DRAWS_FOR_RHAT)
    degrees, size = draws.n_chains - 1, draws.n_chains * draws.n_draws
    names = ("rhat_inf", "time_bulk", "peak_chi_square", "peak_time")
    value, bulk_time, ratio, time = compute(
        draws, {n: Statistic(n) for n in names}, threads
    ).values()
    time = np.where(np.isnan(value), np.nan, np.fmax(time, 1))
    statistics = discounted(ratio, time, degrees, size)
    p_value = np.array([peak_tail(each, degrees, size) for each in statistics.tolist()])

    # The test is of the likelihood ratio at the peak, and R-hat is a function of Pearson's form.
    with np.errstate(divide="ignore", invalid="ignore"):
        per_ratio = np.where(ratio > 0, to_pearson(value, size) / ratio, 1)
    critical = undiscounted(peak_limit(alpha, degrees, size), time, degrees, size)
    limit = from_pearson(critical * per_ratio, size)
    p_value = np.where(np.isfinite(limit), np.maximum(p_value, SMALLEST_P_VALUE), np.nan)
    return {
        "value": value,
        "limit": limit,
        "p_value": p_value,
        "ess": size / np.fmax(bulk_time, time),
    }
