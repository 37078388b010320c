"""Matching true values to the variables of a fit."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._draws.arrays import real_array
from mixwell._draws.draws import Draws
from mixwell._draws.leaves import is_tree, leaves
from mixwell._draws.names import containers, element_grid, stems

Positions = NDArray[np.intp]


class Truth(NamedTuple):
    values: FloatArray
    """One for each variable of the fit, and NaN where none was given."""
    positions: Positions | dict[str, Positions]
    """Those of the variables, in the form in which the truth was given."""

    def of_part(self, whole: Draws, part: Draws) -> FloatArray:
        """Give the values for the variables that were chosen from the fit."""
        if part.n_variables == whole.n_variables:
            return self.values
        values = self.values[np.isin(whole.names, part.names)]
        if np.isnan(values).all():
            raise InputError("variables and exclude leave no variable that has a truth")
        return values

    def arrange(self, figures: FloatArray) -> Any:
        """Put a figure for each variable into the form of the truth."""
        if isinstance(self.positions, dict):
            return {name: figures[where] for name, where in self.positions.items()}
        return figures[self.positions]


def by_name(truth: object) -> dict[str, Any] | None:
    """Give the leaves of a tree, or the columns of a table. An array or a list has none."""
    if hasattr(truth, "items"):
        named = dict(truth.items())
        return dict(leaves(named)) | {str(key): None for key in named if named[key] is None}
    return dict(leaves(truth)) if type(truth) not in (list, tuple) and is_tree(truth) else None


def matched(draws: Draws, truth: object) -> Truth:
    """Raise InputError, naming the variable, unless each value is finite and has its variable."""
    values = np.full(draws.n_variables, np.nan)
    if (named := by_name(truth)) is None:
        positions = draws.arrange(np.arange(draws.n_variables))
        if not isinstance(positions, np.ndarray | np.generic):
            raise InputError("the variables have names, so give the truth as a dict by name")
        _fill(values, np.asarray(positions), truth, "the truth", draws)
        return Truth(values, np.asarray(positions))
    if not named:
        raise InputError("the truth is empty; give the true value of at least one variable")
    columns = containers(draws.names) | {name: column for column, name in enumerate(draws.names)}
    places = {name: _positions(name, draws.names, columns) for name in named}
    for name, where in places.items():
        _fill(values, where, named[name], f"the truth of {shorten(name, 40)}", draws)
    return Truth(values, places)


def _fill(values: FloatArray, where: Positions, truth: Any, label: str, draws: Draws) -> None:
    if truth is None:
        raise InputError(f"{label} is missing; give a number")
    given = real_array(truth, label).astype(np.float64)
    # R writes a scalar as an array of one element, or the reverse.
    if given.shape != where.shape and not given.size == where.size == 1:
        raise InputError(f"{label} has shape {given.shape}, but each draw has {where.shape}")
    if len(bad := np.flatnonzero(~np.isfinite(given))):
        name = shorten(draws.names[where.flat[bad[0]]], 40)
        raise InputError(f"the truth of {name} is {given.flat[bad[0]]}; give a finite number")
    values[where.ravel()] = given.ravel()


def _positions(
    name: str, names: Sequence[str], columns: Mapping[str, int | list[int]]
) -> Positions:
    if name not in columns:
        known = stems(names)
        raise InputError(
            f"there is a truth for {shorten(name, 40)}, but no such variable; "
            f"there are {some_of(known, 8)}"
        )
    where = np.array(columns[name], np.intp)
    return where[element_grid([names[column] for column in where])] if where.ndim else where
