"""Whether there are enough draws for a method."""

from mixwell._base.errors import InputError
from mixwell._base.text import counted
from mixwell._draws.draws import Draws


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
