"""Nearly independent draws of a few continuous variables, for estimates of their joint density."""

import math
from typing import Literal, TypeAlias

import numpy as np

from mixwell._base.arguments import one_of, whole_number
from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.entry import require_size
from mixwell._diagnostics.statistics import Statistic, compute
from mixwell._draws.draws import Draws

Thin: TypeAlias = Literal["auto"] | int

MAX_DIMENSIONS = 10


def joint_sample(
    draws: Draws, method: str, thin: Thin, least: int, most: int, threads: int
) -> tuple[FloatArray, int]:
    """Return `least` to `most` draws of each chain, and the thinning that gave them."""
    if not 1 <= draws.n_variables <= MAX_DIMENSIONS:
        raise InputError(
            f"{method} takes 1 to {MAX_DIMENSIONS} variables, but x has {draws.n_variables:,}; "
            "choose some with variables="
        )
    require_size(draws, method, length=max(least, MIN_DRAWS_FOR_ESS))
    wanted = {name: Statistic(name) for name in ("is_finite", "is_constant", "time_bulk")}
    figures = compute(draws, wanted, threads)
    if len(bad := np.flatnonzero((figures["is_finite"] == 0) | (figures["is_constant"] == 1))):
        raise InputError(
            f"{method} needs finite draws that vary; leave out "
            f"{some_of([draws.names[column] for column in bad])}"
        )
    if isinstance(thin, str):
        one_of(thin, "thin", ("auto",))
        # The time within chains, since chains that disagree have hardly any pooled ESS.
        thin = round(float(np.nan_to_num(figures["time_bulk"], nan=1).max()))
    thin = max(whole_number(thin, "thin"), math.ceil(draws.n_draws / most))
    require_size(draws, f"{method}, thinning by {thin:,},", length=least * thin)
    kept = [block[:, ::thin] for _, block in draws.blocks()]
    return np.concatenate(kept, axis=2, dtype=np.float64), thin
