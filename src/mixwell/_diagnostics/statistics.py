"""The bridge to the fused kernel, which computes any set of statistics in one pass."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import draws_for_figures
from mixwell._diagnostics.forms import PerVariable
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

_NATIVE = (np.dtype(np.float64), np.dtype(np.float32))
_MAX_PROBABILITIES = 10_000


class Statistic(NamedTuple):
    """A row of the table in _core/diagnostics/statistics.cpp, with its probabilities."""

    name: str
    first: float = 0.0
    second: float = 0.0


TAIL_ESS = Statistic("ess_tail", 0.05, 0.95)


def compute(
    draws: Draws, wanted: Mapping[str, Statistic], threads: int | None
) -> dict[str, FloatArray]:
    """Compute each statistic for every variable."""
    return dict(zip(wanted, compute_all(draws, list(wanted.values()), threads), strict=True))


def compute_all(draws: Draws, requests: Sequence[Statistic], threads: int | None) -> FloatArray:
    """The same, as (request, variable)."""
    thread_count = resolve_threads(threads)
    return draws.per_variable(lambda block: _core.statistics(block, requests, thread_count))


def compute_one(
    x: DrawsLike,
    statistic: Statistic,
    chain_axis: int,
    draw_axis: int,
    variables: Names | None,
    exclude: Names,
    burnin: int | str,
    threads: int | None,
) -> PerVariable:
    """Compute one statistic on behalf of a public function."""
    # Building `Draws` would cost a small array more than its statistic does.
    is_whole = variables is None and not exclude and burnin == 0
    if type(x) is np.ndarray and is_whole and (chain_axis, draw_axis) == (0, 1) and _is_plain(x):
        block = x if x.ndim == 3 else x[:, :, np.newaxis]
        figures = _core.statistics(block, (statistic,), resolve_threads(threads, x.size))[0]
        return figures if x.ndim == 3 else figures[0]
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    return draws.arrange(compute(draws, {"value": statistic}, threads)["value"])


def _is_plain(x: NDArray[Any]) -> bool:
    """Tell whether kernels can read `x` as it is, and nothing about its shape needs a word."""
    return (
        x.ndim in (2, 3)
        and x.dtype in _NATIVE
        and x.shape[0] <= x.shape[1]
        and 0 < x.size <= _core.MAX_DRAWS_PER_VARIABLE
    )


def compute_at(
    x: DrawsLike,
    prob: float | ArrayLike,
    name: str,
    chain_axis: int,
    draw_axis: int,
    variables: Names | None,
    exclude: Names,
    burnin: int | str,
    threads: int | None,
) -> PerVariable:
    """Compute a statistic at each probability. One `prob` leaves out that axis."""
    given = np.asarray(prob, dtype=object)
    if given.ndim > 1 or not 0 < given.size <= _MAX_PROBABILITIES:
        raise InputError(
            f"prob has shape {given.shape}; give one probability, or a list of 1 to "
            f"{_MAX_PROBABILITIES:,}"
        )
    requests = [Statistic(name, probability(each)) for each in given.flat]
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    table = compute_all(draws, requests, threads)
    return draws.arrange(table, ["quantile"]) if given.ndim else draws.arrange(table[0])


def probability(value: float, name: str = "prob") -> float:
    """Check that the argument `name` is one probability."""
    if not isinstance(value, Real) or not 0 <= value <= 1:
        raise InputError(f"{name} is {value!r}; give one probability from 0 to 1, such as 0.05")
    return float(value)


def probability_pair(values: tuple[float, float], name: str) -> tuple[float, float]:
    """Check that the argument `name` is two increasing probabilities."""
    try:
        lower, upper = values
    except (TypeError, ValueError):
        raise InputError(f"{name} is {values!r}; give a pair such as (0.05, 0.95)") from None
    if not probability(lower, f"{name}[0]") < probability(upper, f"{name}[1]"):
        raise InputError(f"{name} is {values!r}; give the smaller probability first")
    return float(lower), float(upper)
