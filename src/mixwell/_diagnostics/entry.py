"""The one way in for the draws that a public function is given."""

from mixwell._base.errors import AxisOrderWarning, InputError, warn
from mixwell._base.text import counted
from mixwell._base.types import Names
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike, as_draws


def checked_draws(
    x: DrawsLike,
    chain_axis: int = 0,
    draw_axis: int = 1,
    method: str | None = None,
    *,
    chains: int = 1,
    length: int = 1,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    allow_weights: bool = False,
) -> Draws:
    """Return the chosen part of `x` as `Draws`, with a warning if its axes look swapped.

    A test or method names itself in `method`, and refuses fewer `chains` or a shorter `length`.
    A function that gives a bare figure does not, and gives NaN.
    """
    draws = as_draws(x, chain_axis, draw_axis, allow_weights=allow_weights)
    if draws is not x and axes_look_swapped(draws):
        warn(
            f"x has {draws.n_chains} chains of only {draws.n_draws} draws. If it is shaped "
            "(draw, chain), pass chain_axis=1, draw_axis=0; for many short chains see rhat_nested",
            AxisOrderWarning,
        )
    draws = chosen_draws(draws, variables, exclude, burnin)
    if method is not None:
        require_size(draws, method, chains=chains, length=length)
    return draws


def chosen_draws(
    draws: Draws, variables: Names | None = None, exclude: Names = (), burnin: int | str = 0
) -> Draws:
    """Apply the arguments of these names. A selection that leaves nothing is an error."""
    if variables is not None or exclude:
        draws = draws.select(variables, exclude=exclude)
        if draws.n_variables == 0:
            raise InputError("variables and exclude leave no variable; select at least one")
    return draws.drop_burnin(burnin) if burnin != 0 else draws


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
