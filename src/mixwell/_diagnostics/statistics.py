"""The bridge to the fused kernel, which computes any set of statistics in one pass."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from mixwell import _core
from mixwell._base.errors import AxisOrderWarning, InputError
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike, as_draws

PerVariable: TypeAlias = Any
"""One figure per variable, in the input's form: a float, an array, a dict or labelled data."""

MIN_DRAWS_FOR_RHAT = 4
MIN_DRAWS_FOR_ESS = 12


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
    requests, thread_count = list(wanted.values()), resolve_threads(threads)
    table = draws.per_variable(lambda block: _core.statistics(block, requests, thread_count))
    return dict(zip(wanted, table, strict=True))


def compute_one(
    x: DrawsLike, statistic: Statistic, chain_axis: int, draw_axis: int, threads: int | None
) -> PerVariable:
    """Compute one statistic on behalf of a public function."""
    draws = checked_draws(x, chain_axis, draw_axis, stacklevel=4)
    return draws.arrange(compute(draws, {"value": statistic}, threads)["value"])


def checked_draws(x: DrawsLike, chain_axis: int, draw_axis: int, stacklevel: int = 3) -> Draws:
    """Return `x` as `Draws`, with a warning if its axes look swapped."""
    draws = as_draws(x, chain_axis, draw_axis)
    if draws is not x and axes_look_swapped(draws):
        warnings.warn(
            f"x has {draws.n_chains} chains of only {draws.n_draws} draws. If it is shaped "
            "(draw, chain), pass chain_axis=1, draw_axis=0; for many short chains see rhat_nested",
            AxisOrderWarning,
            stacklevel=stacklevel,
        )
    return draws


def axes_look_swapped(draws: Draws) -> bool:
    has_bare_axes = draws.provenance.format in ("array", "Dask array", "npy", "npz")
    return has_bare_axes and draws.n_chains > 10 * draws.n_draws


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
