"""Spectral density at frequency zero, and the effective sample size that it implies."""

from dataclasses import dataclass

import numpy as np

from mixwell import _core
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.sizes import require_size
from mixwell._diagnostics.statistics import MIN_DRAWS_FOR_ESS, PerVariable, checked_draws
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

# In a shorter window, the autoregression could have as many terms as there are draws.
MIN_WINDOW = 10


@dataclass(frozen=True, repr=False, eq=False)
class Spectrum(Printed):
    """Estimates for each chain by itself, shaped (chain, ...). NaN for a non-finite chain.

    Attributes
    ----------
    density : ndarray
        n times the variance of the chain's mean. Zero for a constant or a straight line.
    ess : ndarray
        n times the variance of the draws, over `density`. Zero where that is zero.
    order : ndarray
        The order of the autoregression that AIC chose.
    """

    density: PerVariable
    ess: PerVariable
    order: PerVariable


def spectrum_at_zero(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> Spectrum:
    """Fit an autoregression to each chain of 12 draws or more, like coda's `spectrum0.ar`.

    The arguments are those of `mixwell.rhat`.
    """
    draws = checked_draws(x, chain_axis, draw_axis)
    root, ess, order = _fit(draws, "spectrum_at_zero", threads)
    with np.errstate(over="ignore"):
        columns = {"density": root**2, "ess": ess, "order": order}
    meaning = "Spectral density at zero: the draws times the variance of a chain's mean."
    printout = Printout(meaning, draws.name_source, columns, -ess)
    return Spectrum(*map(draws.arrange, columns.values()), printout=printout)


def effective_size(
    x: DrawsLike, *, chain_axis: int = 0, draw_axis: int = 1, threads: int | None = None
) -> PerVariable:
    """Sum the chains' spectral effective sample sizes, like coda's `effectiveSize`.

    It stays high when chains disagree, so judge a fit by `mixwell.ess_bulk`, whose arguments it
    takes.

    Returns
    -------
    float or ndarray, shape (...)
        A constant chain adds nothing. NaN for a non-finite variable.
    """
    draws = checked_draws(x, chain_axis, draw_axis)
    return draws.arrange(_sum_over_chains(_fit(draws, "effective_size", threads)[1]))


def _sum_over_chains(figures: FloatArray) -> FloatArray:
    """Add in chain order. `sum` would pick an order by layout, and so change the last bit."""
    return np.asarray(np.cumsum(figures, axis=0)[-1])


def _fit(draws: Draws, method: str, threads: int | None) -> FloatArray:
    require_size(draws, method, length=MIN_DRAWS_FOR_ESS)
    thread_count = resolve_threads(threads)
    return draws.per_variable(lambda block: _core.spectrum_at_zero(block, thread_count))
