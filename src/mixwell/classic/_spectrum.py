"""Spectral density at frequency zero, and the effective sample size that it implies."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from mixwell import _core
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.entry import checked_draws, draws_for_figures, require_size
from mixwell._diagnostics.forms import Array, Form, PerVariable, of_arrays, per_variable
from mixwell._diagnostics.printout import Printed, Printout
from mixwell._diagnostics.results import Outcome, beyond_chance, outcome_of_all
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

# In a shorter window, the autoregression could have as many terms as there are draws.
MIN_WINDOW = 10
# A spectral density is about as noisy as a variance of a quarter as many independent draws.
_DRAWS_PER_DEGREE = 4
_MIN_DEGREES = 3


@dataclass(frozen=True, repr=False, eq=False)
class Spectrum(Printed, Generic[Form]):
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

    density: Form
    ess: Form
    order: Form


@of_arrays(Spectrum[Array])
@shared_help()
def spectrum_at_zero(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Spectrum[Any]:
    """Estimate how much each chain's mean varies, like coda's `spectrum0.ar`.

    It fits an autoregression to each chain, of 12 draws or more.

    Parameters
    ----------
    $x
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    Spectrum
        The spectral density at frequency zero, and the ESS that it implies, for each chain.

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> spectrum_at_zero(tau).ess.round().tolist()
    [136.0, 77.0, 98.0, 74.0]
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    root, ess, order = _fit(draws, "spectrum_at_zero", threads)
    with np.errstate(over="ignore"):
        columns = {"density": root**2, "ess": ess, "order": order}
    meaning = "Spectral density at zero: the draws times the variance of a chain's mean."
    printout = Printout(
        meaning, draws.name_source, columns, -ess, chain_labels=draws.provenance.chain_labels
    )
    return Spectrum(*map(draws.arrange, columns.values()), printout=printout)


@per_variable
@shared_help()
def effective_size(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> PerVariable:
    """Sum the chains' spectral effective sample sizes, like coda's `effectiveSize`.

    It stays high when chains disagree, so judge a fit by `mixwell.ess_bulk`.

    Parameters
    ----------
    $x
    $figure_selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float or ndarray, shape (...)
        A constant chain adds nothing. NaN for a non-finite variable.

    Examples
    --------
    >>> tau = mixwell.read(mixwell.example("eight_schools_centered"))["tau"]
    >>> print(f"{effective_size(tau):.0f}")
    386
    """
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    return draws.arrange(_sum_over_chains(_fit(draws, "effective_size", threads)[1]))


def _sum_over_chains(figures: FloatArray) -> FloatArray:
    """Add in chain order. `sum` would pick an order by layout, and so change the last bit."""
    return np.asarray(np.cumsum(figures, axis=0)[-1])


def _fit(draws: Draws, method: str, threads: int | None) -> FloatArray:
    require_size(draws, method, length=MIN_DRAWS_FOR_ESS)
    thread_count = resolve_threads(threads)
    return draws.per_variable(lambda block: _core.spectrum_at_zero(block, thread_count))


def outcome_of_windows(
    draws: Draws, p_values: FloatArray, alpha: float, window: float, threads: int | None
) -> Outcome:
    """Join tests (chain, variable) whose errors come from the spectra of `window` draws each.

    Their p-values take that error as known, which is far too bold in the tails that many tests
    reach. So each is read as Student's t, for the effective draws that the chains' ends imply.
    """
    from scipy.special import ndtri, stdtr

    late = draws.drop_burnin(draws.n_draws // 2)
    thread_count = resolve_threads(threads)
    ess = late.per_variable(lambda block: _core.spectrum_at_zero(block, thread_count))[1]
    share = np.minimum(_sum_over_chains(ess) / (late.n_chains * late.n_draws), 1)
    degrees = np.fmax(window * share / _DRAWS_PER_DEGREE, 1)
    cautious = 2 * stdtr(degrees, ndtri(p_values / 2))
    is_open = np.isnan(cautious) | (degrees < _MIN_DEGREES)
    return outcome_of_all(draws, beyond_chance(cautious, alpha), is_open)
