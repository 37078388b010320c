"""Does a sampler visit states as often as their known weights demand?"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base.arguments import level, one_of, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import counted, number, table
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.results import Judged, Outcome, outcome_of
from mixwell._draws.arrays import chains_first
from mixwell._draws.draws import burnin_count
from mixwell.discrete._states import Indices, States, StatesLike, as_partitions, state_array

# With fewer, the chi-square law fails and healthy samplers are rejected far too often.
MIN_TOURS_PER_STATE = 30
_MAX_TESTED = 100


@dataclass(frozen=True, eq=False, repr=False)
class ClusteringTest(Judged):
    """Visit frequencies of the heaviest states, against their weights.

    Attributes
    ----------
    outcome : {"pass", "fail", "inconclusive"}
    reason : str
    statistic, p_value : float
        Hotelling's T^2 and its chi-square tail. NaN where too few tours support them.
    states : ndarray
        The tested states, heaviest first. A partition names each cluster after its first item.
    expected, observed : ndarray
        Each one's share of their total weight, and of the visits to them.
    tours : int
        Returns to the heaviest state, or batches.
    tours_visiting : ndarray of int
        How many of them reach each tested state.
    alpha : float
    """

    outcome: Outcome
    reason: str
    statistic: float
    p_value: float
    states: NDArray[Any]
    expected: FloatArray
    observed: FloatArray
    tours: int
    tours_visiting: Indices
    alpha: float

    def __repr__(self) -> str:
        figures = zip(self.expected, self.observed, self.tours_visiting, strict=True)
        rows = [
            [str(rank), number(expected, ".3f"), number(observed, ".3f"), f"{tours:,}"]
            for rank, (expected, observed, tours) in enumerate(figures, 1)
        ]
        return (
            f"Clustering test: {self.outcome}; {self.reason}.\n"
            f"{table(['state by weight', 'expected', 'observed', 'tours'], rows)}"
        )


class _Tours(NamedTuple):
    lengths: Indices
    visits: Indices
    """(tour, tested state)."""


@shared_help()
def clustering_test(
    x: StatesLike,
    log_weights: ArrayLike,
    *,
    tested: int = 3,
    relabel: bool = True,
    covariance: Literal["tours", "batches"] = "tours",
    alpha: float = 0.05,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> ClusteringTest:
    """Test whether the heaviest states are visited in proportion to their posterior weights.

    It works on one chain, and catches a sampler that converges to the wrong distribution. A mode
    that no chain finds goes unnoticed. This is mixwell's version of the authors' test.

    Parameters
    ----------
    x : array_like, shape (chain, draw, item) or (chain, draw)
        Each item's cluster label, or an id of the state. Lists of hashable states also work.
    log_weights : array_like, shape (chain, draw)
        The unnormalised log posterior of each draw's state, with all else integrated out.
    tested : int
        How many of the heaviest visited states to test.
    relabel : bool
        Treat labellings of one partition as one state. Turn it off for other vectors.
    covariance : {"tours", "batches"}
        Returns to the heaviest state give independent tours only if the states alone form a
        Markov chain. Use batch means if the sampler carries anything else, or adapts.
    $alpha
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    ClusteringTest
        The expected and the observed visits, and the outcome with its reason.

    References
    ----------
    $lysy_2017

    Examples
    --------
    >>> weights = np.array([0.4, 0.3, 0.2, 0.1])
    >>> visits = np.random.default_rng(1).choice(4, (2, 1000), p=[0.3, 0.4, 0.2, 0.1])
    >>> clustering_test(visits, np.log(weights)[visits]).outcome
    'fail'
    """
    draws = state_array(x, chain_axis, draw_axis, "clustering_test", variables, exclude, burnin)
    alpha = level(alpha)
    tested = whole_number(tested, "tested", 2, _MAX_TESTED)
    by_tours = one_of(covariance, "covariance", ("tours", "batches")) == "tours"
    if relabel and math.prod(draws.shape[2:]) > 1:
        draws = as_partitions(draws, resolve_threads(threads))
    states = States.of(draws)
    axes = (0, 1) if chain_axis % max(draws.ndim, 2) < draw_axis % max(draws.ndim, 2) else (1, 0)
    given = chains_first(log_weights, "log_weights", *axes)
    weights = _state_weights(states, given[:, burnin_count(burnin, given.shape[1]) :])

    heaviest = np.argsort(-weights, kind="stable")[:tested]
    expected = np.exp(weights[heaviest] - weights[heaviest[0]])
    tours = _tours(states.visits, heaviest, by_tours)
    visiting = np.count_nonzero(tours.visits, axis=0)
    obstacle = _obstacle(tours, visiting, len(weights), "tour" if by_tours else "batch")
    statistic, p_value = (math.nan, math.nan) if obstacle else _hotelling(tours, expected)
    outcome = outcome_of(p_value, alpha)
    reason = {
        "fail": f"the visits do not match the weights (p = {p_value:.2g})",
        "pass": f"the visits match the weights (p = {p_value:.2g})",
        "inconclusive": obstacle or "the visits to the tested states do not vary freely",
    }[outcome]
    if missed := _missed_state(states.visits, weights, heaviest):
        outcome, reason = "fail", missed
    observed = np.bincount(states.visits.ravel())[heaviest]
    return ClusteringTest(
        outcome=outcome,
        reason=reason,
        statistic=statistic,
        p_value=p_value,
        states=states.distinct[heaviest],
        expected=expected / expected.sum(),
        observed=observed / observed.sum(),
        tours=len(tours.lengths),
        tours_visiting=visiting,
        alpha=alpha,
    )


def _state_weights(states: States, given: NDArray[Any]) -> FloatArray:
    if given.shape != states.visits.shape:
        raise InputError(
            f"log_weights has (chains, draws) = {given.shape}, but x has {states.visits.shape}; "
            "give one per draw, and give one chain of partitions the shape (1, draw, item)"
        )
    if not np.isfinite(given).all():
        chain, draw = np.argwhere(~np.isfinite(given))[0]
        raise InputError(
            f"log_weights[{chain}, {draw}] is {given[chain, draw]}; give finite log weights"
        )
    _, first = np.unique(states.visits, return_index=True)
    weights = given.ravel()[first].astype(np.float64)
    rounding = max(1e-9, 16 * float(np.finfo(given.dtype).eps) if given.dtype.kind == "f" else 0)
    agrees = np.isclose(given, weights[states.visits], rtol=rounding, atol=1e-4)
    if not agrees.all():
        chain, draw = np.argwhere(~agrees)[0]
        state = states.visits[chain, draw]
        raise InputError(
            f"one state has two log weights: {weights[state]:.10g} at {states.place(state)} and "
            f"{given[chain, draw]:.10g} at x[{chain}, {draw}]; give the posterior of the state "
            "alone, or relabel=False if the states are not partitions"
        )
    return np.asarray(weights)


def _tours(visits: Indices, heaviest: Indices, by_returns: bool) -> _Tours:
    """Cut the chains at returns to the heaviest state, or into batches, and drop the loose ends."""
    lengths, counts, length = [], [], visits.shape[1]
    batches = np.arange(0, length + 1, math.isqrt(length))
    for chain in visits:
        edges = np.flatnonzero(chain == heaviest[0]) if by_returns else batches
        before = [np.searchsorted(np.flatnonzero(chain == state), edges) for state in heaviest]
        lengths.append(np.diff(edges))
        counts.append(np.diff(before).T)
    return _Tours(np.concatenate(lengths), np.concatenate(counts))


def _obstacle(tours: _Tours, visiting: Indices, states: int, unit: str) -> str:
    """Say why the test cannot be trusted, if it cannot."""
    if states <= len(visiting):
        return f"the chains visit only {counted(states, 'state')}, and one must be left untested"
    if visiting.min() < MIN_TOURS_PER_STATE or len(tours.lengths) <= len(visiting):
        return (
            f"the {unit} count for state {visiting.argmin() + 1} by weight is {visiting.min()}, "
            f"and the test needs {max(MIN_TOURS_PER_STATE, len(visiting) + 1)}; run longer"
        )
    return ""


def _hotelling(tours: _Tours, weights: FloatArray) -> tuple[float, float]:
    """Measure how far the visit rates lie from the nearest multiple of `weights`."""
    from scipy.special import chdtrc

    total = tours.lengths.sum()
    rates = tours.visits.sum(axis=0) / total
    errors = (tours.visits - np.outer(tours.lengths, rates)) / total
    covariance = errors.T @ errors
    if np.linalg.matrix_rank(covariance, tol=1e-12 * covariance.max()) < len(weights):
        return math.nan, math.nan
    weighted = np.linalg.solve(covariance, weights)
    gaps = rates - weights * (weighted @ rates) / (weighted @ weights)
    statistic = float(gaps @ np.linalg.solve(covariance, gaps))
    return statistic, float(chdtrc(len(weights) - 1, statistic))


def _missed_state(visits: Indices, weights: FloatArray, heaviest: Indices) -> str:
    """Look for a chain that keeps coming back to some state, yet never finds a heavier one."""
    for index, chain in enumerate(visits):
        seen, entries = np.unique(chain[np.diff(chain, prepend=-1) != 0], return_counts=True)
        lightest = weights[seen[entries >= MIN_TOURS_PER_STATE]].min(initial=np.inf)
        missed = ~np.isin(heaviest, seen) & (weights[heaviest] >= lightest)
        if missed.any():
            return (
                f"chain {index + 1} never visits state {missed.argmax() + 1} by weight, "
                "though it often returns to a lighter one"
            )
    return ""
