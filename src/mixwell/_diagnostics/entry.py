"""The one way in for the draws that a public function is given."""

from collections.abc import Mapping

import numpy as np

from mixwell._base.arguments import name_list
from mixwell._base.errors import AxisOrderWarning, InputError, warn
from mixwell._base.text import counted
from mixwell._base.types import Names
from mixwell._draws.draws import Draws
from mixwell._draws.names import columns_by_pattern
from mixwell.io._inputs import DrawsLike, as_draws


def checked_draws(
    x: DrawsLike,
    chain_axis: int = 0,
    draw_axis: int = 1,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    *,
    allow_weights: bool = False,
) -> Draws:
    """Return the chosen part of `x` as `Draws`, with a warning if its axes look swapped."""
    draws = as_draws(x, chain_axis, draw_axis, allow_weights=allow_weights)
    if draws is not x and axes_look_swapped(draws):
        warn(
            f"x has {draws.n_chains} chains of only {draws.n_draws} draws. If it is shaped "
            "(draw, chain), pass chain_axis=1, draw_axis=0; for many short chains see rhat_nested",
            AxisOrderWarning,
        )
    return chosen_draws(draws, variables, exclude, burnin)


def chosen_draws(
    draws: Draws, variables: Names | None = None, exclude: Names = (), burnin: int | str = 0
) -> Draws:
    """Apply the arguments of these names. A selection that leaves nothing is an error."""
    if variables is not None or exclude:
        draws = draws.select(variables, exclude=exclude)
        if draws.n_variables == 0:
            raise InputError("variables and exclude leave no variable; select at least one")
    return draws.drop_burnin(burnin) if burnin != 0 else draws


def draws_for_figures(
    x: DrawsLike,
    chain_axis: int,
    draw_axis: int,
    variables: Names | None,
    exclude: Names,
    burnin: int | str,
) -> Draws:
    """Do as `checked_draws` does, for a function that returns bare figures."""
    return chosen_for_figures(checked_draws(x, chain_axis, draw_axis), variables, exclude, burnin)


def chosen_for_figures(
    draws: Draws, variables: Names | None, exclude: Names, burnin: int | str
) -> Draws:
    """Choose for a result that has no `names`, and so must show by its form what is what."""
    patterns = None if variables is None else name_list(variables, "variables")
    chosen = chosen_draws(draws, patterns, exclude, burnin)
    if patterns is None and not exclude:
        return chosen
    place_of = {name: place for place, name in enumerate(chosen.names)}
    places = draws.arrange(np.array([place_of.get(name, -1) for name in draws.names]))
    if not isinstance(places, Mapping):
        order = columns_by_pattern(chosen.names, patterns or ["*"], must_match=False)
        return chosen.replace(arrange=lambda flat, axes=(): flat[..., order])
    grids = {key: np.asarray(grid) for key, grid in places.items()}
    kept = {
        key: grid if grid.min() >= 0 else grid[grid >= 0]
        for key, grid in grids.items()
        if grid.max(initial=-1) >= 0
    }
    return chosen.replace(
        arrange=lambda flat, axes=(): {key: flat[..., grid][()] for key, grid in kept.items()}
    )


def require_size(draws: Draws, method: str, *, chains: int = 1, length: int = 1) -> None:
    """Refuse draws with too few chains, or too few draws in each, for `method`."""
    if draws.n_chains < chains:
        raise InputError(
            f"x has {counted(draws.n_chains, 'chain')}; {method} needs at least {chains}"
        )
    if draws.n_draws < length:
        raise InputError(
            f"x has too few draws, {draws.n_draws} per chain; {method} needs at least {length}"
        )


def axes_look_swapped(draws: Draws) -> bool:
    return draws.provenance.guessed_dims > 0 and draws.n_chains > 10 * draws.n_draws
