"""Draws as visits to distinct states."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.types import Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_RHAT
from mixwell._diagnostics.entry import checked_draws, chosen_draws, require_size
from mixwell._draws.arrays import chains_first
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

Indices = NDArray[np.int64]
StatesLike: TypeAlias = DrawsLike | Sequence[object]


@dataclass(frozen=True)
class States:
    """`distinct[visits[chain, draw]]` is a draw. States stand in order of first appearance."""

    distinct: NDArray[Any]
    visits: Indices

    @classmethod
    def of(cls, draws: NDArray[Any]) -> "States":
        """Find the states of a (chain, draw, ...) array of numbers, or (chain, draw) of objects."""
        flat = draws.reshape(-1, *draws.shape[2:])
        first, numbers = _first_appearances(_keys(flat))
        return cls(flat[first], numbers.reshape(draws.shape[:2]))

    @property
    def is_numeric(self) -> bool:
        return self.distinct.dtype != object

    def place(self, state: int) -> str:
        """Name a state by its first draw. One that is never visited came as `reference`."""
        places = np.argwhere(self.visits == state)
        return f"x[{places[0, 0]}, {places[0, 1]}]" if len(places) else "reference"


def state_array(
    x: StatesLike,
    chain_axis: int,
    draw_axis: int,
    method: str,
    variables: Names | None,
    exclude: Names,
    burnin: int | str,
) -> NDArray[Any]:
    """Read `x` as (chain, draw, ...) numbers, of their own dtype, or as (chain, draw) objects."""
    is_array = isinstance(x, np.ndarray) or (
        isinstance(x, list | tuple) and not all(isinstance(item, str | os.PathLike) for item in x)
    )
    given: Any = x
    has_bare_axes = is_array and variables is None and not exclude
    if not has_bare_axes:
        draws = checked_draws(given, chain_axis, draw_axis, variables, exclude)
        states = draws.to_numpy()
    elif _holds_numbers(x):
        states = _numbers(np.asanyarray(given), chain_axis, draw_axis)
    else:
        objects = _objects(x)
        order = chains_first(
            np.arange(objects.size).reshape(objects.shape), "x", chain_axis, draw_axis
        )
        states = objects.ravel()[order]
    if states.size == 0:
        raise InputError(f"x has shape {states.shape}; give at least one draw of a state")
    stand_in = np.broadcast_to(0.0, states.shape[:2])
    sized = checked_draws(stand_in) if has_bare_axes else Draws(stand_in)
    sized = chosen_draws(sized, burnin=burnin)
    states = states[:, -sized.n_draws :]
    require_size(sized, method, length=MIN_DRAWS_FOR_RHAT)
    if states.dtype != object and not (is_finite := np.isfinite(states)).all():
        chain, draw = np.argwhere(~is_finite)[0][:2]
        raise InputError(f"x[{chain}, {draw}] holds NaN or infinity; give finite states")
    return states


def as_partitions(labels: NDArray[Any], threads: int) -> NDArray[Any]:
    """Name each cluster after its first item, so that relabelling makes no new state."""
    if labels.dtype == object:
        raise InputError("x holds objects; give partitions as a number per item, its cluster")
    rows = labels.reshape(labels.shape[0] * labels.shape[1], -1).astype(np.float64)
    return _core.canonical_labels(rows, threads).astype(np.int32).reshape(labels.shape)


def _holds_numbers(x: Any) -> bool:
    try:
        return np.asarray(x).dtype.kind in "biufc"
    except ValueError:
        return False


def _numbers(array: NDArray[Any], chain_axis: int, draw_axis: int) -> NDArray[Any]:
    if type(array) is np.ndarray and array.dtype.kind in "iu" and array.itemsize == 8:
        # Ids such as hashes are too long for a float, so only their bits go through the check.
        return chains_first(array.view(np.float64), "x", chain_axis, draw_axis).view(array.dtype)
    return chains_first(array, "x", chain_axis, draw_axis)


def _objects(x: Any) -> NDArray[np.object_]:
    is_chain = [isinstance(chain, list | tuple | np.ndarray) for chain in x]
    chains = x if all(is_chain) else [x]
    if len(lengths := {len(chain) for chain in chains}) != 1:
        raise InputError(f"x has chains of {sorted(lengths)} draws; cut them to one length")
    return np.stack([np.fromiter(chain, dtype=object) for chain in chains])


def _keys(flat: NDArray[Any]) -> NDArray[Any]:
    """Give each draw a key that sorts, and is equal for equal states."""
    if flat.dtype == object:
        numbers: dict[Any, int] = {}
        return np.array([numbers.setdefault(_identity(state), len(numbers)) for state in flat])
    # Adding zero turns -0.0 into 0.0, whose bytes differ.
    rows = np.ascontiguousarray(flat + 0.0 if flat.dtype.kind == "f" else flat).reshape(
        len(flat), -1
    )
    return rows.view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]


def _identity(state: Any) -> Any:
    try:
        hash(state)
    except TypeError:
        return (_identity, id(state))
    return state


def _first_appearances(keys: NDArray[Any]) -> tuple[Indices, Indices]:
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[numbers].astype(np.int64)
