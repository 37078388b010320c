"""R-hat-infinity in several dimensions: do the chains give every orthant the same share?"""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell import _core
from mixwell._base.arguments import generator, level, one_of, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import number, some_of
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names, Seed
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_RHAT
from mixwell._diagnostics.dependence import block_edges, within_times
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.local_rhat_null import from_pearson
from mixwell._diagnostics.resampling import (
    log_arrangements,
    replicate_count,
    shuffled_limit,
    shuffled_p_value,
)
from mixwell._diagnostics.results import Judged, Outcome, outcome_of
from mixwell.io._inputs import DrawsLike
from mixwell.multivariate._usable import varying_columns

Directions: TypeAlias = Literal["auto", "half", "all"] | int | ArrayLike

# In more dimensions most orthants hold next to no draws.
MAX_USEFUL_DIMENSIONS = 5
_MAX_DIRECTIONS = 4096
_SAMPLED_DIRECTIONS = 32
_MAX_BLOCKS = 100


@dataclass(frozen=True, eq=False, repr=False)
class JointRhatInf(Judged):
    """The largest local R-hat over the orthants whose corners are draws.

    Attributes
    ----------
    value : float
        The largest over all `directions`. NaN if no variable varies.
    limit, p_value : float
        From shuffling blocks of draws between the chains. NaN if there are too few blocks for
        any result to fail.
    directions : ndarray, shape (direction, variable)
        0 stands for "at or below the corner", and 1 for "at or above".
    by_direction : ndarray, shape (direction,)
    variables : tuple of str
    ess : float
        Effective draws of the slowest variable, from its autocorrelation within chains.
    alpha : float
    """

    value: float
    limit: float
    p_value: float
    directions: NDArray[np.uint8]
    by_direction: FloatArray
    variables: tuple[str, ...]
    ess: float
    alpha: float

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.p_value, self.alpha, self.ess)

    def __repr__(self) -> str:
        meaning = {
            "fail": "the chains differ in joint distribution",
            "pass": "no sign that the chains differ",
            "inconclusive": "too few effective draws to tell",
        }[self.outcome]
        if self.outcome == "pass" and len(self.variables) > MAX_USEFUL_DIMENSIONS:
            meaning += ", but the test is weak in so many dimensions; use two_step or rstar"
        return (
            f"Joint R-hat-infinity of {some_of(self.variables)} is {number(self.value, '.4f')} "
            f"(limit {number(self.limit, '.4f')}, p = {number(self.p_value, '.2g')}): {meaning}."
        )


@shared_help()
def rhat_inf(
    x: DrawsLike,
    *,
    directions: Directions = "auto",
    corners: int = 4000,
    alpha: float = 0.05,
    replicates: int | None = None,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> JointRhatInf:
    """R-hat-infinity of all variables together, which also responds to their dependence.

    It suits up to five variables. For more, use `two_step`.

    Parameters
    ----------
    $x
    directions : {"auto", "half", "all"}, int or array_like
        "half" is the authors' choice: those with "at or below" in the last variable. A number
        samples that many, and an array gives rows of 0 (below) and 1 (above). "auto" is "half"
        for up to six variables, and 32 sampled directions beyond.
    corners : int
        The most draws to use as corners, evenly spaced. Every draw is counted at each.
    $alpha
    replicates : int, optional
        Shuffles behind the limit; by default 999, or more if `alpha` needs them.
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    JointRhatInf
        The value, its limit and p-value, and the outcome.

    References
    ----------
    $moins_2025

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000, 2))
    >>> x[3, :, 1] = 0.9 * x[3, :, 0] + 0.44 * x[3, :, 1]  # one chain is correlated
    >>> rhat_inf(x, corners=200).outcome
    'fail'
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    rng, alpha = generator(seed), level(alpha)
    require_size(draws, "R-hat-infinity", chains=2, length=MIN_DRAWS_FOR_RHAT)
    (chains, length, count), varies = draws.shape, len(varying_columns(draws, threads)) > 0
    sides = _directions(directions, count, rng)
    used = min(whole_number(corners, "corners"), chains * length)
    time = float(within_times(draws, threads).max())
    edges = block_edges(length, time, max(_MAX_BLOCKS // chains, 4))
    deals = _deals(chains, np.diff(edges), alpha, replicate_count(replicates, alpha, 999), rng)

    spaced = np.arange(used, dtype=np.int64) * (chains * length) // used
    shares = _core.orthant_peaks(
        draws.to_numpy(), spaced, sides, edges, deals, resolve_threads(threads)
    )
    by_direction, by_deal = (from_pearson(each if varies else each * np.nan, 1) for each in shares)
    value, limit, p_value = float(by_deal[0]), math.nan, math.nan
    if len(deals) > 1:
        limit, p_value = shuffled_limit(by_deal[1:], alpha), shuffled_p_value(value, by_deal[1:])
    ess = chains * length / time
    return JointRhatInf(value, limit, p_value, sides, by_direction, draws.names, ess, alpha)


def _directions(wanted: Directions, variables: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    if isinstance(wanted, str):
        free = variables - (one_of(wanted, "directions", ("auto", "half", "all")) != "all")
        if wanted == "auto" and 2**free > _SAMPLED_DIRECTIONS:
            return _directions(_SAMPLED_DIRECTIONS, variables, rng)
        if 2**free > _MAX_DIRECTIONS:
            raise InputError(
                f"directions={wanted!r} is too many for {variables} variables; "
                f"give a number to sample, up to {_MAX_DIRECTIONS:,}"
            )
        return (np.arange(2**free)[:, np.newaxis] >> np.arange(variables) & 1).astype(np.uint8)
    if isinstance(wanted, Integral):
        count = whole_number(int(wanted), "directions", most=_MAX_DIRECTIONS)
        return rng.integers(2, size=(count, variables), dtype=np.uint8)
    rows = np.atleast_2d(np.asarray(wanted, dtype=object))
    fits = rows.shape[1:] == (variables,) and 0 < len(rows) <= _MAX_DIRECTIONS
    if not fits or not np.isin(rows, (0, 1)).all():
        raise InputError(
            f"directions has shape {rows.shape}; give up to {_MAX_DIRECTIONS:,} rows of "
            f"{variables} entries, each 0 (at or below) or 1 (at or above)"
        )
    return rows.astype(np.uint8, order="C")


def _deals(
    chains: int, lengths: NDArray[np.int64], alpha: float, count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """List the true arrangement of the blocks, then `count` shuffles if any result could fail.

    Blocks swap only with others of their length, so that the chains keep theirs.
    """
    sizes, repeats = np.unique(lengths, return_counts=True)
    distinct = sum(log_arrangements(chains, int(each)) for each in repeats)
    can_fail = distinct - math.lgamma(chains + 1) >= -math.log(alpha) and alpha * (count + 1) >= 1
    deals = np.tile(np.arange(chains * len(lengths), dtype=np.int64), (1 + can_fail * count, 1))
    for size in sizes:
        alike = np.tile(lengths == size, chains)
        deals[1:, alike] = rng.permuted(deals[1:, alike], axis=1)
    return deals
