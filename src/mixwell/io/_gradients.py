"""Gradients that the user gives."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._draws.choices import NO_CHOICES
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import Gradients
from mixwell._draws.leaves import blackjax_state, is_tree, like_positions
from mixwell._draws.provenance import Naming
from mixwell._draws.store import JoinedStore, Store
from mixwell._draws.trees import from_arrays
from mixwell.io._inputs import DrawsLike, whole_fit

GradientsLike: TypeAlias = DrawsLike | Callable[[Any], DrawsLike]

GRADIENTS_HELP = """
gradients : array_like, dict or callable, optional
    The gradient of the log density at each draw, shaped like `x`, or a function that takes all
    the draws at once and returns that. A dict may leave variables out. With them, chains that
    agree on the wrong law fail. Those that a sampler stored with its fit are used unasked."""


def fit_with_gradients(
    x: DrawsLike, gradients: GradientsLike | None, chain_axis: int = 0, draw_axis: int = 1
) -> Draws:
    """Return `x` as `whole_fit` does, with any `gradients` in place of those that it recorded."""
    draws = whole_fit(x, chain_axis, draw_axis)
    if gradients is None:
        return draws
    if draws.provenance.has_bare_axes and not draws.provenance.paths and draws is not x:
        return with_gradients(draws, given_like(x, gradients), chain_axis, draw_axis)
    if callable(gradients):
        return with_gradients(draws, gradients(draws.arrange(draws.to_numpy())))
    return with_gradients(draws, gradients, chain_axis, draw_axis)


def given_like(x: Any, gradients: Any) -> Any:
    """Evaluate a function at the arrays `x`. Of BlackJAX's states, only the positions count."""
    if (state := blackjax_state(x)) is None:
        return gradients(x) if callable(gradients) else gradients
    found = gradients(getattr(state, "position", state)) if callable(gradients) else gradients
    return dict(like_positions(x, found))


def with_gradients(
    draws: Draws, gradients: Any, chain_axis: int = 0, draw_axis: int = 1, *, is_given: bool = True
) -> Draws:
    """Match named gradients to variables by name, and a bare array by position."""
    slopes = _as_draws(gradients, chain_axis, draw_axis)
    lengths = draws.provenance.chain_lengths or (draws.n_draws,)
    # Chains may have been cut to the shortest since the gradients were taken.
    fitting = (draws.n_draws,) if draws.provenance.burnin_dropped else (draws.n_draws, max(lengths))
    is_named = is_tree(gradients) or _is_labelled(gradients)
    if (
        slopes.n_chains != draws.n_chains
        or slopes.n_draws not in fitting
        or not (is_named or slopes.n_variables == draws.n_variables)
    ):
        raise InputError(
            f"gradients has (chains, draws, variables) = {slopes.shape}, but x has {draws.shape}; "
            "give a gradient for each draw, and name them in a dict if some variables have none"
        )
    values = slopes.store.window(slice(None), slice(draws.n_draws))
    if not is_named or slopes.names == draws.names:
        found = Gradients(draws.store, values, draws.name_source)
    else:
        found = Gradients(_positions_of(slopes, draws), values, slopes.name_source)
    return draws.replace(load_gradients=partial(replace, found, is_given=is_given))


def _is_labelled(gradients: Any) -> bool:
    is_table = hasattr(gradients, "data_vars") or hasattr(gradients, "columns")
    return is_table or isinstance(gradients, Draws)


def _as_draws(gradients: Any, chain_axis: int, draw_axis: int) -> Draws:
    try:
        if _is_labelled(gradients):
            return whole_fit(gradients, chain_axis, draw_axis)
        return from_arrays(gradients, NO_CHOICES.with_axes(chain_axis, draw_axis), Naming.DECLARED)
    except InputError as error:
        raise InputError(f"gradients cannot be read as x is: {error}") from None


def _positions_of(slopes: Draws, draws: Draws) -> Store:
    """Give the variables that have gradients, in the order of those."""
    column_of = {name: column for column, name in enumerate(draws.names)}
    if unknown := [name for name in slopes.names if name not in column_of]:
        raise InputError(
            f"gradients has {some_of(unknown)}, which x lacks; give them the names and shapes of "
            f"its variables, {some_of(draws.names)}"
        )
    columns = np.array([column_of[name] for name in slopes.names])
    # A store yields its columns in rising order, so each rising run is a part of its own.
    runs = np.split(columns, np.flatnonzero(np.diff(columns) < 0) + 1)
    return JoinedStore([draws.store.subset(run, slice(None)) for run in runs])
