"""Checks on the sampler statistics of Hamiltonian Monte Carlo."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base.errors import InputError
from mixwell._base.types import FloatArray
from mixwell._draws.arrays import chains_first
from mixwell.io._inputs import DrawsLike, as_draws


@dataclass(frozen=True)
class HmcChecks:
    """One figure per chain. None means that the fit does not record it, which is not zero.

    Attributes
    ----------
    divergences : ndarray or None
        Transitions that diverged. Any at all can bias estimates.
    max_treedepth_hits : ndarray or None
        Transitions that reached the depth limit, which costs efficiency only.
    ebfmi : ndarray or None
        See `ebfmi`.
    """

    divergences: NDArray[np.intp] | None
    max_treedepth_hits: NDArray[np.intp] | None
    ebfmi: FloatArray | None


def hmc_checks(x: DrawsLike, *, max_tree_depth: int | None = None) -> HmcChecks:
    """Count divergences and tree-depth hits, and compute E-BFMI, after warm-up.

    Parameters
    ----------
    x : Draws, a path, or another library's fit
    max_tree_depth : int, optional
        The sampler's limit, for a source that does not state it.
    """
    draws = as_draws(x)
    stats = draws.stats
    limit = draws.provenance.max_tree_depth if max_tree_depth is None else max_tree_depth
    at_limit = stats.get("reached_max_tree_depth")
    if limit is not None and "tree_depth" in stats:
        at_limit = stats["tree_depth"] >= limit
    return HmcChecks(
        divergences=np.count_nonzero(stats["divergent"], axis=1) if "divergent" in stats else None,
        max_treedepth_hits=None if at_limit is None else np.count_nonzero(at_limit, axis=1),
        ebfmi=ebfmi(stats["energy"]) if "energy" in stats else None,
    )


def ebfmi(energy: ArrayLike, *, chain_axis: int = 0, draw_axis: int = 1) -> FloatArray:
    """Energy Bayesian fraction of missing information of each chain (Betancourt 2016).

    It is the sum of squared energy steps over the sum of squared deviations. Below 0.3, momentum
    resampling explores the energy levels too slowly. NaN for constant or non-finite energy.

    Examples
    --------
    >>> ebfmi([1, 2, 4, 3]).tolist()
    [1.2]
    """
    values = chains_first(energy, "energy", chain_axis, draw_axis).astype(np.float64)
    if values.shape[1] == 0:
        raise InputError("energy has no draws")
    with np.errstate(all="ignore"):
        shifted = values - values[:, :1]
        steps = np.square(np.diff(shifted, axis=1)).sum(axis=1)
        deviations = np.square(shifted - shifted.mean(axis=1, keepdims=True)).sum(axis=1)
        return np.asarray(steps / deviations)
