"""Which variables a joint test can use."""

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._base.types import Columns
from mixwell._diagnostics.statistics import Statistic, compute
from mixwell._draws.draws import Draws


def varying_columns(draws: Draws, threads: int | None) -> Columns:
    """Find the variables that are not constant. One non-finite draw would spoil a joint figure."""
    if draws.n_variables == 0:
        raise InputError("x has no variables; give at least one")
    wanted = {name: Statistic(name) for name in ("is_finite", "is_constant")}
    is_finite, is_constant = compute(draws, wanted, threads).values()
    if len(spoilt := np.flatnonzero(is_finite + is_constant == 0)):
        names = [draws.names[column] for column in spoilt]
        raise InputError(
            f"x has NaN or infinite draws in {some_of(names)}; leave those out with exclude="
        )
    return np.flatnonzero(is_constant == 0)
