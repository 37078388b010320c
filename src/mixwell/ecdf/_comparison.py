"""Comparing ECDFs with their band: of chains' ranks, or of one sample of uniforms."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from mixwell import _core
from mixwell._base.arguments import one_of, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import counted, printable, some_chains
from mixwell._base.types import Block, FloatArray, Names, Seed
from mixwell._diagnostics.conventions import MIN_ESS_TO_JUDGE
from mixwell._diagnostics.dependence import thinning_for, within_times
from mixwell._diagnostics.entry import checked_draws, chosen_draws, require_size
from mixwell._diagnostics.results import Judged, Outcome, ResultsByName, one_or_all
from mixwell._diagnostics.statistics import TAIL_ESS, Statistic, compute
from mixwell._draws.draws import Draws
from mixwell.ecdf._band import DEFAULT_POINTS, SEARCH_HELP, Bands, CountLaw, Counts, Method, Search
from mixwell.io._inputs import DrawsLike, as_draws

Thin: TypeAlias = Literal["auto", "ess"] | int

_THIN = """
thin : {"auto", "ess"} or int
    The band assumes independent draws. "auto" thins until little correlation is left within
    chains. "ess" thins by draws over the smaller of bulk and tail ESS, which leaves unmixed
    chains too few draws to fail."""
_RETURNS = """
EcdfTest, or dict of them
    One test for an array of one variable. Otherwise a dict by name, with an `outcome` of its own
    in which the variables share `alpha`. Either is true in an `if` only on a pass."""


@dataclass(frozen=True, eq=False, repr=False)
class EcdfTest(Judged):
    """ECDFs beside their simultaneous band. Shares are of one chain's draws, after thinning.

    Attributes
    ----------
    ecdf : ndarray, shape (chain, points + 1)
        One row for a test of uniformity. NaN for a variable that cannot be ranked.
    bands : Bands
        The limits as counts. `z`, `lower` and `upper` give them as shares.
    p_value : float
    thin : int
        Every `thin`-th draw was kept.
    alpha : float
    chain_labels : tuple of str
        What the input calls its chains, if it has names for them.
    """

    ecdf: FloatArray
    bands: Bands
    p_value: float
    thin: int
    alpha: float
    chain_labels: tuple[str, ...] = ()

    @property
    def z(self) -> FloatArray:
        return self.bands.z

    @property
    def lower(self) -> FloatArray:
        return self.bands.lower / self.bands.draws

    @property
    def upper(self) -> FloatArray:
        return self.bands.upper / self.bands.draws

    @property
    def difference(self) -> FloatArray:
        """`ecdf` minus `z`, which is easier to read."""
        return self.ecdf - self.z

    @property
    def lower_difference(self) -> FloatArray:
        return self.lower - self.z

    @property
    def upper_difference(self) -> FloatArray:
        return self.upper - self.z

    @property
    def outside(self) -> tuple[int, ...]:
        """The rows of `ecdf` that leave the band."""
        leaves = ((self.ecdf < self.lower) | (self.ecdf > self.upper)).any(axis=1)
        return tuple(np.flatnonzero(leaves).tolist())

    @property
    def outcome(self) -> Outcome:
        """Never a pass if thinning left fewer than 100 draws in all."""
        if self.outside:
            return "fail"
        too_few = self.thin > 1 and self.bands.chains * self.bands.draws < MIN_ESS_TO_JUDGE
        return "inconclusive" if too_few or math.isnan(self.p_value) else "pass"

    def __repr__(self) -> str:
        if math.isnan(self.p_value):
            return "ECDF test is undefined: the variable is constant or has non-finite draws."
        culprits = f"chain {some_chains(self.chain_labels, self.outside)}"
        meaning = {
            "fail": f"{'the sample' if self.bands.chains == 1 else culprits} outside the band",
            "pass": "within the band",
            "inconclusive": "too few draws left to tell",
        }[self.outcome]
        thinned = f", thinned by {self.thin}" if self.thin > 1 else ""
        return (
            f"ECDF test at level {self.alpha:g}: {meaning} (p = {self.p_value:.2g}; "
            f"{counted(self.bands.chains * self.bands.draws, 'draw')}{thinned})."
        )


@shared_help(thin=_THIN, search=SEARCH_HELP, returns=_RETURNS)
def compare_chains(
    x: DrawsLike,
    *,
    thin: Thin = "auto",
    points: int | None = None,
    alpha: float = 0.05,
    method: Method = "auto",
    replicates: int | None = None,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> EcdfTest | ResultsByName[EcdfTest]:
    """Test whether chains share one distribution, and show which differs and how.

    It draws a band around the ECDF of each chain's pooled ranks. Ties are broken at random.

    Parameters
    ----------
    $x
    $thin
    $search
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $returns

    References
    ----------
    $sailynoja_2022

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(2, 500))
    >>> x[1] *= 2
    >>> compare_chains(x).outcome
    'fail'
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    require_size(draws, "comparing chains", chains=2, length=2)
    search = Search.checked(alpha, method, replicates, seed, threads)
    law_of = _laws(draws.n_chains, points, search)
    results = []
    for kept, step in _thinned(draws, thin, search.threads):
        law = law_of(kept.shape[1])
        counts = _core.ecdf_counts(kept, law.points, search.seed + 1, search.threads)[0]
        test = _judge(counts, law, step, alpha)
        results.append(replace(test, chain_labels=draws.provenance.chain_labels))
    p_values = [result.p_value for result in results]
    return one_or_all(draws, results, p_values, alpha, search.least_p_value(draws.n_chains))


@shared_help(thin=_THIN, search=SEARCH_HELP, returns=_RETURNS)
def uniformity(
    x: DrawsLike,
    *,
    levels: int | None = None,
    thin: Thin = 1,
    points: int | None = None,
    alpha: float = 0.05,
    method: Method = "auto",
    replicates: int | None = None,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> EcdfTest | ResultsByName[EcdfTest]:
    """Test whether a sample, such as PIT values or calibration ranks, is uniform.

    Parameters
    ----------
    x : array_like, shape (draw,) or (chain, draw, ...), or any other form of draws
        Independent values from 0 to 1. Chains are pooled.
    levels : int, optional
        Read `x` as ranks from 0 to `levels` - 1. `points` must then divide `levels`.
    $thin
    $search
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    $returns

    References
    ----------
    $sailynoja_2022

    Examples
    --------
    >>> u = np.random.default_rng(1).random(200)
    >>> uniformity(u).outcome, uniformity(u**2).outcome
    ('pass', 'fail')
    """
    draws = chosen_draws(as_draws(x, chain_axis, draw_axis), variables, exclude, burnin)
    require_size(draws, "a test of uniformity", length=2 if draws.n_chains == 1 else 1)
    search = Search.checked(alpha, method, replicates, seed, threads)
    if levels is not None:
        points = _points_dividing(whole_number(levels, "levels", 2), points)
    law_of = _laws(1, points, search)
    results = []
    for column, (kept, step) in enumerate(_thinned(draws, thin, search.threads)):
        law, values = law_of(kept.size), np.sort(kept, axis=None).astype(np.float64)
        counts = np.full(law.points + 1, np.nan)
        if np.isfinite(values).all():
            _check_range(values, levels, draws.names[column])
            cuts = law.bands.z if levels is None else np.arange(0, levels + 1, levels // law.points)
            counts[:] = np.searchsorted(values, cuts, side="right" if levels is None else "left")
            # A value of exactly 0 belongs to the first step of the grid.
            counts[0] = 0
        results.append(_judge(counts[np.newaxis], law, step, alpha))
    p_values = [result.p_value for result in results]
    return one_or_all(draws, results, p_values, alpha, search.least_p_value(1))


def uniformity_of_counts(counts: Counts, alpha: float) -> list[EcdfTest]:
    """Test ranks that are given as their number at each level, shaped (variable, level)."""
    law_of = _laws(1, counts.shape[1], Search.checked(alpha, "auto", None, 0, None))
    below = np.pad(counts.cumsum(axis=1), [(0, 0), (1, 0)]).astype(np.float64)
    return [_judge(row[np.newaxis], law_of(int(row[-1])), 1, alpha) for row in below]


def _laws(chains: int, points: int | None, search: Search) -> Callable[[int], CountLaw]:
    """Let variables that are thinned to one length share their band."""
    return lru_cache(maxsize=32)(lambda length: CountLaw(chains, length, points, search))


def _judge(counts: FloatArray, law: CountLaw, thin: int, alpha: float) -> EcdfTest:
    p_value = math.nan if np.isnan(counts).any() else law.p_value(counts.astype(np.int64))
    return EcdfTest(counts / law.bands.draws, law.bands, p_value, thin, alpha)


def _thinned(draws: Draws, thin: Thin, threads: int) -> Iterator[tuple[Block, int]]:
    """Yield each variable as a block of at least two draws per chain, with its thinning."""
    longest = max(draws.n_draws - 1, 1)
    if isinstance(thin, str):
        one_of(thin, "thin", ("auto", "ess"))
    else:
        whole_number(thin, "thin", most=longest)
    for _, block in draws.blocks():
        for column, wanted in enumerate(_intervals(Draws(block), thin, threads)):
            values, interval = block[:, :, column : column + 1], min(wanted, longest)
            # Thinning must not hide a bad draw.
            yield (values[:, ::interval], interval) if np.isfinite(values).all() else (values, 1)


def _intervals(draws: Draws, thin: Thin, threads: int) -> list[int]:
    if thin == "auto":
        return [thinning_for(time) for time in within_times(draws, threads)]
    if thin == "ess":
        sizes = compute(draws, {"bulk": Statistic("ess_bulk"), "tail": TAIL_ESS}, threads)
        times = draws.n_chains * draws.n_draws / np.fmin(sizes["bulk"], sizes["tail"])
        return [math.ceil(time) for time in np.fmax(times, 1)]
    return [int(thin)] * draws.n_variables


def _points_dividing(levels: int, points: int | None) -> int:
    if points is None:
        divisors = (size for size in range(DEFAULT_POINTS, 1, -1) if levels % size == 0)
        return next(divisors, levels)
    if levels % whole_number(points, "points", 2):
        raise InputError(f"points is {points}; give a divisor of levels, which is {levels}")
    return points


def _check_range(ordered: FloatArray, levels: int | None, name: str) -> None:
    found = f"{printable(name)} runs from {ordered[0]:g} to {ordered[-1]:g}"
    if levels is None and not 0 <= ordered[0] <= ordered[-1] <= 1:
        raise InputError(f"{found}; give values from 0 to 1, or ranks with levels=")
    if levels is not None and (ordered[0] < 0 or ordered[-1] >= levels or (ordered % 1).any()):
        raise InputError(f"{found}; with levels={levels} give whole ranks from 0 to {levels - 1}")
