"""Checks on the sampler statistics of Hamiltonian Monte Carlo."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.entry import chosen_draws
from mixwell._draws.arrays import chains_first
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike, whole_fit

RANKED_DRAWS = 400
"""The most divergent draws, and the most ordinary ones, that locate divergences."""
# The normal scores of that many distinct values span 6.
_CONTINUOUS_SPAN = 4


@dataclass(frozen=True)
class HmcChecks:
    """One figure per chain. None means that the fit does not record it, which is not zero.

    Attributes
    ----------
    divergences : ndarray or None
        Transitions that diverged, which can bias estimates.
    max_treedepth_hits : ndarray or None
        Transitions that reached the depth limit, which costs efficiency only.
    ebfmi : ndarray or None
        See `ebfmi`.
    """

    divergences: NDArray[np.intp] | None
    max_treedepth_hits: NDArray[np.intp] | None
    ebfmi: FloatArray | None


@shared_help()
def hmc_checks(
    x: DrawsLike, *, max_tree_depth: int | None = None, burnin: int | str = 0
) -> HmcChecks:
    """Count divergences and tree-depth hits, and compute E-BFMI, after warm-up.

    The counts include the rows by which a chain is longer than the shortest.

    Parameters
    ----------
    x : Draws, a path, or another library's fit
        Anything that holds the sampler's statistics.
    max_tree_depth : int, optional
        The sampler's limit, for a source that does not state it.
    $burnin

    Returns
    -------
    HmcChecks

    Examples
    --------
    >>> mixwell.hmc_checks(mixwell.example("eight_schools_centered")).divergences.tolist()
    [8, 15, 19, 17]
    """
    draws = chosen_draws(whole_fit(x), burnin=burnin)
    limit = draws.provenance.max_tree_depth if max_tree_depth is None else max_tree_depth
    checks = checks_of(draws.stats, limit)
    for chain, rows in draws.surplus.items():
        more = checks_of(rows.stats, limit)
        for counts, added in (
            (checks.divergences, more.divergences),
            (checks.max_treedepth_hits, more.max_treedepth_hits),
        ):
            if counts is not None and added is not None:
                counts[chain] += added[0]
    return checks


def checks_of(stats: Mapping[str, NDArray[Any]], max_tree_depth: int | None) -> HmcChecks:
    """Give the figures of statistics whose last axis runs over the draws."""
    at_limit = stats.get("reached_max_tree_depth")
    if max_tree_depth is not None and "tree_depth" in stats:
        at_limit = stats["tree_depth"] >= max_tree_depth
    return HmcChecks(
        divergences=_counts(stats["divergent"]) if "divergent" in stats else None,
        max_treedepth_hits=None if at_limit is None else _counts(at_limit),
        ebfmi=_ebfmi(stats["energy"]) if "energy" in stats else None,
    )


def _counts(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    # Most fits have none, and that is far quicker to see.
    return np.count_nonzero(flags, axis=-1) if flags.any() else np.zeros(flags.shape[:-1], np.intp)


@shared_help()
def ebfmi(energy: ArrayLike, *, chain_axis: int = 0, draw_axis: int = 1) -> FloatArray:
    """Energy Bayesian fraction of missing information, which shows tails that HMC explores slowly.

    It is the sum of squared energy steps over the sum of squared deviations.

    Parameters
    ----------
    energy : array_like, shape (chain, draw)
        The Hamiltonian at each draw, such as Stan's `energy__`.
    $axes

    Returns
    -------
    ndarray, shape (chain,)
        Below 0.3, momentum resampling moves between energy levels too slowly. NaN for constant or
        non-finite energy.

    See Also
    --------
    hmc_checks : The same figure from a whole fit, or its files.

    References
    ----------
    Betancourt (2016), Diagnosing suboptimal cotangent disintegrations in Hamiltonian Monte Carlo,
    arXiv:1604.00695.

    Examples
    --------
    >>> mixwell.ebfmi([1, 2, 4, 3]).tolist()
    [1.2]
    """
    values = chains_first(energy, "energy", chain_axis, draw_axis)
    if values.shape[1] == 0:
        raise InputError("energy has no draws")
    return _ebfmi(np.moveaxis(values, 1, -1))


def _ebfmi(energy: NDArray[Any]) -> FloatArray:
    by_chain = np.asarray(energy, np.float64).reshape(-1, energy.shape[-1])
    return _core.ebfmi(by_chain).reshape(energy.shape[:-1])


def divergence_places(draws: Draws, threads: int | None) -> FloatArray:
    """Compare the normal scores of divergent and ordinary draws, of which there must be some.

    For every variable, give the difference of their means and the ratio of their sds. Both are NaN
    for a variable with few values, and for the log density, which sums up all and points at none.
    """
    divergent, thread_count = draws.stats["divergent"].ravel(), resolve_threads(threads)
    marked, ordinary = evenly(divergent, RANKED_DRAWS), evenly(~divergent, RANKED_DRAWS)
    places = np.unravel_index(np.concatenate([marked, ordinary]), draws.shape[:2])

    def locate(block: Block) -> FloatArray:
        scores = _core.rank_normalize(block[places][np.newaxis], False, thread_count)[0]
        own, others = scores[: len(marked)], scores[len(marked) :]
        with np.errstate(divide="ignore", invalid="ignore"):
            figures = [own.mean(axis=0) - others.mean(axis=0), own.std(axis=0) / others.std(axis=0)]
        return np.where(np.ptp(scores, axis=0) > _CONTINUOUS_SPAN, figures, np.nan)

    figures = draws.per_variable(locate)
    figures[:, [name == "lp__" for name in draws.names]] = np.nan
    return figures


def evenly(is_kind: NDArray[np.bool_], most: int) -> NDArray[np.intp]:
    """Give the positions of the marked items, or of `most` of them that are evenly spaced."""
    rows = np.flatnonzero(is_kind)
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
