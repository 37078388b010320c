"""The local R-hat: where along its range do a variable's chains disagree?"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mixwell import _core
from mixwell._base.arguments import level, whole_number
from mixwell._base.help import shared_help
from mixwell._base.text import number
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray, Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_RHAT
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.halves import half_chains
from mixwell._diagnostics.local_rhat_null import from_pearson, to_pearson
from mixwell._diagnostics.local_rhat_peak import rhat_inf_figures
from mixwell._diagnostics.results import Judged, Outcome, ResultsByName, one_or_all, outcome_of
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

# Bounds the scratch memory, which is twice that of the draws in hand.
_DRAWS_PER_PASS = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class LocalRhat(Judged):
    """The local R-hat of one variable. Arrays are empty if it has a non-finite draw.

    It is true in an `if` only when `outcome` is "pass".

    Attributes
    ----------
    points, rhat : ndarray
        Every distinct draw, in order, and R-hat(x) from there up to the next.
    grid : ndarray
        Evenly spaced quantiles and the peak, in order. The next three are given at these.
    ess : ndarray
        The effective size of the indicator of a draw at or below the point.
    limit, p_value : ndarray
        For R-hat(x) at one point chosen beforehand. Healthy curves cross `limit` somewhere.
    rhat_inf, peak : float
        The largest R-hat(x), and the first point that reaches it.
    rhat_inf_limit, rhat_inf_p_value, rhat_inf_ess : float
        For the whole curve, as in `rhat_inf_test`.
    alpha : float
    """

    points: FloatArray
    rhat: FloatArray
    grid: FloatArray
    ess: FloatArray
    limit: FloatArray
    p_value: FloatArray
    rhat_inf: float
    peak: float
    rhat_inf_limit: float
    rhat_inf_p_value: float
    rhat_inf_ess: float
    alpha: float

    @property
    def min_ess(self) -> float:
        """The smallest local ESS."""
        return float(np.fmin.reduce(self.ess, initial=math.nan))

    @property
    def outcome(self) -> Outcome:
        """Whether the peak is beyond chance: "pass", "fail" or "inconclusive"."""
        return outcome_of(self.rhat_inf_p_value, self.alpha, self.rhat_inf_ess)

    def __repr__(self) -> str:
        if math.isnan(self.rhat_inf):
            return "Local R-hat is undefined: the variable is constant or has non-finite draws."
        meaning = {
            "fail": "the chains differ in distribution",
            "pass": "no sign that the chains differ",
            "inconclusive": "too few effective draws to tell",
        }[self.outcome]
        return (
            f"Local R-hat: {meaning}. It peaks at {self.rhat_inf:.4f}, at x = {self.peak:.4g} "
            f"(limit {self.rhat_inf_limit:.4f}, p = {number(self.rhat_inf_p_value, '.2g')}). "
            f"The least local ESS is {number(self.min_ess, '.0f')}."
        )


@shared_help()
def local_rhat(
    x: DrawsLike,
    *,
    split: bool = False,
    alpha: float = 0.05,
    grid_size: int = 100,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> LocalRhat | ResultsByName[LocalRhat]:
    """The curve R-hat(x), which compares the chains' distribution functions at each point x.

    Use it to see where along its range a variable's chains disagree, as in one tail.

    Parameters
    ----------
    $x
    split : bool
        Compare half chains, which also shows a drift that the chains share.
    alpha : float
        The false-alarm rate of the limits.
    grid_size : int
        How many quantiles get a local ESS and a pointwise limit. The curve itself is exact.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    LocalRhat, or dict of them
        A dict by variable name wherever `rhat` would give more than a float. It has an
        `outcome` for all variables together.

    References
    ----------
    $moins_2025

    Examples
    --------
    >>> mixwell.local_rhat([[0, 0, 0, 1], [0, 1, 1, 1]]).rhat.round(3).tolist()
    [1.155, 1.0]
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    alpha, grid_size = level(alpha), whole_number(grid_size, "grid_size", most=1_000_000)
    parts = 2 if split else 1
    require_size(draws, "the local R-hat", chains=2 // parts, length=MIN_DRAWS_FOR_RHAT * parts)
    thread_count = resolve_threads(threads)
    shares = np.arange(1, grid_size + 1) / (grid_size + 1)

    results: list[LocalRhat] = []
    width = max(_DRAWS_PER_PASS // (draws.n_chains * draws.n_draws), 1)
    for _, block in draws.blocks():
        for start in range(0, block.shape[2], width):
            some = block[:, :, start : start + width]
            some = half_chains(some) if split else some
            results.extend(_curves(some, shares, alpha, thread_count))
    return one_or_all(draws, results, [result.rhat_inf_p_value for result in results], alpha)


def _curves(block: Block, shares: FloatArray, alpha: float, threads: int) -> Iterator[LocalRhat]:
    from scipy.special import chdtrc, chdtri

    degrees, size = block.shape[0] - 1, block.shape[0] * block.shape[1]
    ordered, curves = _core.local_curve(block, threads).swapaxes(0, 1)
    is_point = np.append(ordered[:, 1:] > ordered[:, :-1], np.isfinite(ordered[:, -1:]), axis=1)
    peaks = np.where(is_point, curves, 0).argmax(axis=1)[:, np.newaxis]
    cuts = np.hstack(
        [ordered[:, (shares * size).astype(int)], np.take_along_axis(ordered, peaks, 1)]
    )
    local_sizes = _core.local_ess(block, np.ascontiguousarray(cuts), threads)
    whole = rhat_inf_figures(Draws(block), alpha, threads=threads)

    for row, (sizes, times) in enumerate(local_sizes):
        points, rhat = ordered[row, is_point[row]], curves[row, is_point[row]]
        grid, first = np.unique(cuts[row], return_index=True)
        # Every draw is at or below the largest, so nothing varies there.
        informative = grid < ordered[row, -1]
        grid, first = grid[informative], first[informative]
        effective = size / np.fmax(times[first], 1)
        is_defined = not np.isnan(whole["value"][row])
        yield LocalRhat(
            points=points,
            rhat=rhat if is_defined else rhat * np.nan,
            grid=grid,
            ess=sizes[first],
            limit=from_pearson(chdtri(degrees, alpha), effective),
            p_value=chdtrc(degrees, to_pearson(rhat[np.searchsorted(points, grid)], effective)),
            rhat_inf=float(whole["value"][row]),
            peak=float(cuts[row, -1]) if is_defined else math.nan,
            rhat_inf_limit=float(whole["limit"][row]),
            rhat_inf_p_value=float(whole["p_value"][row]),
            rhat_inf_ess=float(whole["ess"][row]),
            alpha=alpha,
        )
