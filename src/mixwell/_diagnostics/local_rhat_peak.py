"""R-hat-infinity against what chance explains, for each variable."""

from dataclasses import dataclass

import numpy as np

from mixwell._base.arguments import kernel_seed, level
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Seed
from mixwell._diagnostics.local_rhat_null import NullLaw, from_pearson, to_pearson
from mixwell._diagnostics.printout import Printed
from mixwell._diagnostics.results import p_value_printout
from mixwell._diagnostics.sizes import require_size
from mixwell._diagnostics.statistics import (
    MIN_DRAWS_FOR_RHAT,
    PerVariable,
    Statistic,
    checked_draws,
    compute,
)
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike


@dataclass(frozen=True, eq=False, repr=False)
class RhatInfTest(Printed):
    """R-hat-infinity with its limit. Each figure has the form that `rhat` gives.

    Attributes
    ----------
    value, limit : float or ndarray
        The chains differ in distribution where `value` is above `limit`.
    p_value : float or ndarray
        Down to 1e-9. NaN if `value` is, or if so few effective draws could never fail.
    ess : float or ndarray
        The effective draws behind the limit, from the autocorrelation within chains.
    alpha : float
    """

    value: PerVariable
    limit: PerVariable
    p_value: PerVariable
    ess: PerVariable
    alpha: float


def rhat_inf_test(
    x: DrawsLike,
    *,
    alpha: float = 0.05,
    seed: Seed = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> RhatInfTest:
    """Test whether the chains of each variable share one distribution, by `rhat_inf`.

    Ties and positive autocorrelation make the test cautious.

    Parameters
    ----------
    alpha : float
        The false-alarm rate of each variable. `diagnose` allows for their number.
    seed : int, Generator or None
        For the shuffles behind the limit. The other arguments are those of `rhat`.

    Returns
    -------
    RhatInfTest
    """
    draws = checked_draws(x, chain_axis, draw_axis)
    columns = rhat_inf_figures(draws, level(alpha), seed, threads)
    printout = p_value_printout("R-hat-infinity", draws, columns, alpha)
    value, limit, p_value, ess = map(draws.arrange, columns.values())
    return RhatInfTest(value, limit, p_value, ess, alpha, printout=printout)


def rhat_inf_figures(
    draws: Draws, alpha: float, seed: Seed, threads: int | None
) -> dict[str, FloatArray]:
    """Give the figures of `RhatInfTest`, flat."""
    require_size(draws, "R-hat-infinity", chains=2, length=MIN_DRAWS_FOR_RHAT)
    wanted = {name: Statistic(name) for name in ("rhat_inf", "time_bulk", "peak_time")}
    value, bulk_time, peak_time = compute(draws, wanted, threads).values()
    time = np.where(np.isnan(value), np.nan, np.fmax(np.fmax(bulk_time, peak_time), 1))
    ess = draws.n_chains * draws.n_draws / time

    # Variables share the law of the next power of two, which is slightly wider than their own.
    lengths = np.minimum(2 ** np.ceil(np.log2(np.maximum(draws.n_draws / time, 2))), draws.n_draws)
    limit, p_value = np.full((2, len(value)), np.nan)
    law_seed, thread_count = kernel_seed(seed), resolve_threads(threads)
    for length in np.unique(lengths[~np.isnan(lengths)]):
        law, chosen = (
            NullLaw(draws.n_chains, int(length), law_seed, thread_count),
            lengths == length,
        )
        limit[chosen] = from_pearson(law.limit(alpha), ess[chosen])
        p_value[chosen] = law.tail(to_pearson(value[chosen], ess[chosen]))
    p_value[np.isinf(limit)] = np.nan
    return {"value": value, "limit": limit, "p_value": p_value, "ess": ess}
