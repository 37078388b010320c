"""Proximity maps: turning states into numbers, to which the ordinary diagnostics apply."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mixwell._base.arguments import generator, one_of, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import counted, number
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names, Seed
from mixwell._diagnostics.conventions import MAX_RHAT, MIN_DRAWS_FOR_RHAT, MIN_ESS
from mixwell._diagnostics.dependence import thinning_for, within_times
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._diagnostics.statistics import TAIL_ESS, Statistic, compute
from mixwell._draws.draws import Draws
from mixwell.discrete._distances import Distance, Row, distance_rows
from mixwell.discrete._states import Indices, States, StatesLike, state_array
from mixwell.discrete._tour import best_cut, greedy_tour, positions_after

MAX_TOURED_STATES = 50_000
_REFERENCES = 5
_STATISTICS = {"ess_tail": TAIL_ESS, "ess_bulk": Statistic("ess_bulk"), "rhat": Statistic("rhat")}
_STATES = """
x : array_like, shape (chain, draw, ...), or a list of chains, each a list of any objects
    The axes after the draws make up one state. Any other form of draws also works.
distance : str, MetropolisHastings or callable
    "euclidean"; "hamming" counts the entries that differ; "partition" reads cluster labels
    and counts the ordered pairs of items that share a cluster in just one state;
    "ordered_partition" sums the differences in each node's level. Or `distance(a, b)`.
vectorized : bool
    Your functions take stacks of states along a first axis, and give a number for each."""


@dataclass(frozen=True, eq=False, repr=False)
class MappedDraws(Judged):
    """Draws as real numbers, with their diagnostics. Pass `values` to any other.

    Attributes
    ----------
    values : ndarray, shape (chain, kept draw)
    rhat, ess_bulk, ess_tail : float
        Of `values`. NaN if they are constant.
    method : {"Lanfear", "nearest-neighbour"}
    reference : state
        The state that is mapped to 0.
    states : int
        Distinct states among the kept draws.
    thin : int
        Every `thin`-th draw was kept.
    """

    values: FloatArray
    rhat: float
    ess_bulk: float
    ess_tail: float
    method: str
    reference: Any
    states: int
    thin: int

    @property
    def draw_numbers(self) -> Indices:
        """The position of each kept draw in its chain, from 0."""
        return np.arange(self.values.shape[1]) * self.thin

    @property
    def outcome(self) -> Outcome:
        """A fail if R-hat is above 1.01, and otherwise a pass from a bulk ESS of 400."""
        if self.rhat > MAX_RHAT:
            return "fail"
        return "pass" if self.ess_bulk >= MIN_ESS else "inconclusive"

    def __repr__(self) -> str:
        thinned = f", thinned by {self.thin}" if self.thin > 1 else ""
        start = f"{self.method.capitalize()} map of {counted(self.states, 'state')}{thinned}"
        if math.isnan(self.rhat):
            return f"{start}: all draws map to one value, so nothing shows that the chains mix."
        meaning = {
            "fail": f"R-hat is above {MAX_RHAT}, so do not trust the chains yet",
            "pass": "no sign of trouble",
            "inconclusive": "too few effective draws to trust",
        }[self.outcome]
        return (
            f"{start}: R-hat {self.rhat:.3f}, bulk ESS {number(self.ess_bulk, '.0f')}, "
            f"tail ESS {number(self.ess_tail, '.0f')}; {meaning}."
        )


@shared_help(states=_STATES)
def lanfear(
    x: StatesLike,
    distance: Distance = "euclidean",
    *,
    reference: object = None,
    references: int = _REFERENCES,
    vectorized: bool = False,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> MappedDraws:
    """Diagnose graphs, partitions or other states by their distance from a reference state.

    Try this map first.

    Parameters
    ----------
    $states
    reference : state, optional
        The state to measure from.
    references : int
        Without `reference`, try this many random draws, from each chain in turn, and keep the map
        with the largest R-hat. Modes that lie equally far from one reference would merge.
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    MappedDraws
        The numbers, their R-hat and ESS, and the outcome.

    References
    ----------
    $duttweiler_2024

    Examples
    --------
    >>> lanfear([[10, 11, 10, 13], [0, 1, 3, 0]], reference=10).values.tolist()
    [[0.0, 1.0, 0.0, 3.0], [10.0, 9.0, 7.0, 10.0]]
    """
    states = States.of(state_array(x, chain_axis, draw_axis, "lanfear", variables, exclude, burnin))
    thread_count = resolve_threads(threads)
    visited = len(states.distinct)
    if reference is None:
        count = whole_number(references, "references", most=1000)
        origins = _random_states(states.visits, count, generator(seed))
    else:
        states, origins = _with_reference(states, reference)
    row = distance_rows(states, distance, vectorized, thread_count)
    maps = _distances_to(origins, row, states.visits)
    figures = compute(Draws(maps), _STATISTICS, thread_count)
    worst = int(np.nan_to_num(figures["rhat"], nan=0).argmax())
    return MappedDraws(
        values=maps[:, :, worst].copy(),
        **{name: float(column[worst]) for name, column in figures.items()},
        method="Lanfear",
        reference=states.distinct[origins[worst]],
        states=visited,
        thin=1,
    )


@shared_help(states=_STATES)
def nearest_neighbour(
    x: StatesLike,
    distance: Distance = "euclidean",
    *,
    thin: Literal["auto"] | int = "auto",
    ties: Literal["random", "first"] = "random",
    vectorized: bool = False,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> MappedDraws:
    """Diagnose states by their place on a tour that steps to the nearest one not yet visited.

    It keeps modes apart that `lanfear` would merge, at the cost of a distance for each pair of
    states.

    Parameters
    ----------
    $states
    thin : "auto" or int
        In many dimensions a draw's nearest state is its successor, so a tour of unthinned draws
        follows each chain and raises a false alarm. "auto" thins to near independence.
    ties : {"random", "first"}
        Where to start, and which of equally near states to take. "first" goes by first appearance,
        as the authors do, and so favours early chains where distances often tie.
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    MappedDraws
        The numbers, their R-hat and ESS, and the outcome.

    References
    ----------
    $duttweiler_2024

    Examples
    --------
    >>> included = np.random.default_rng(1).random((4, 200, 8)) < 0.2
    >>> included[3, :, :4] = True  # one chain keeps four predictors
    >>> nearest_neighbour(included, "hamming").outcome
    'fail'
    """
    draws = state_array(x, chain_axis, draw_axis, "nearest_neighbour", variables, exclude, burnin)
    states, rng = States.of(draws), generator(seed)
    one_of(ties, "ties", ("random", "first"))
    thread_count = resolve_threads(threads)
    longest = (states.visits.shape[1] - 1) // (MIN_DRAWS_FOR_RHAT - 1)
    row = distance_rows(states, distance, vectorized, thread_count)
    if isinstance(thin, str):
        one_of(thin, "thin", ("auto",))
        maps = _distances_to(_random_states(states.visits, _REFERENCES, rng), row, states.visits)
        thin = min(thinning_for(within_times(Draws(maps), thread_count).max()), longest)
    thin = whole_number(thin, "thin", most=longest)

    kept = States.of(states.visits[:, ::thin])
    if len(kept.distinct) > MAX_TOURED_STATES:
        raise InputError(
            f"x visits {len(kept.distinct):,} states, and a tour takes at most "
            f"{MAX_TOURED_STATES:,}; raise thin, or use lanfear"
        )
    order = rng.permutation(kept.distinct) if ties == "random" else kept.distinct
    tour, edges = greedy_tour(row, order)
    stop_of = np.zeros(len(states.distinct), dtype=np.int64)
    stop_of[tour] = np.arange(len(tour))
    stops = stop_of[states.visits[:, ::thin]]
    cut = best_cut(stops, edges)
    values = positions_after(cut, edges)[stops]
    figures = compute(Draws(values), _STATISTICS, thread_count)
    return MappedDraws(
        values=values,
        **{name: float(column[0]) for name, column in figures.items()},
        method="nearest-neighbour",
        reference=states.distinct[tour[cut]],
        states=len(tour),
        thin=thin,
    )


def _random_states(visits: Indices, count: int, rng: np.random.Generator) -> Indices:
    chains = np.resize(rng.permutation(len(visits)), count)
    return np.unique(visits[chains, rng.integers(visits.shape[1], size=count)])


def _distances_to(origins: Indices, row: Row, visits: Indices) -> FloatArray:
    visited = np.arange(visits.max() + 1, dtype=np.int64)
    return np.stack([row(int(origin), visited) for origin in origins], axis=1)[visits]


def _with_reference(states: States, reference: Any) -> tuple[States, Indices]:
    """Add `reference` to the states, unless it is one of them, and give its position."""
    added: NDArray[Any] = np.fromiter([reference], dtype=object)
    if states.is_numeric:
        added, shape = np.asarray(reference), states.distinct.shape[1:]
        is_number = added.dtype.kind in "biuf" and np.isfinite(added).all()
        if not is_number or added.size != math.prod(shape):
            raise InputError(
                f"reference has shape {added.shape} and dtype {added.dtype}; "
                f"give finite numbers in the shape of a state, {shape}"
            )
        added = added.reshape(1, *shape)
    joined = States.of(np.concatenate([states.distinct, added])[np.newaxis])
    return States(joined.distinct, joined.visits[0, states.visits]), joined.visits[0, -1:]
