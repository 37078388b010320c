"""Finding the pointwise log likelihood in whatever a user passes."""

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._base.types import Names
from mixwell._draws.draws import Draws
from mixwell._draws.names import stems

_USUAL_NAMES = ("log_lik", "log_likelihood", "loglik")


def log_likelihood_of(x: object, draws: Draws, variables: Names | None) -> Draws:
    """Pick the log likelihood from `draws`, which were made of `x`. Never guess at parameters."""
    if (group := draws.log_likelihood()) is not None:
        # x may itself be a selection from that group.
        group = draws if x is draws and all(name in group for name in draws.names[:1]) else group
        return group if variables is None else group.select(variables)
    if variables is not None:
        return draws.select(variables)
    if isinstance(x, np.ndarray):
        return draws
    found = stems(draws.names)
    for name in _USUAL_NAMES:
        if name in found:
            return draws if len(found) == 1 else draws.select(name)
    source = draws.provenance
    is_fit = draws.stats or hasattr(x, "posterior") or (source.paths and not source.has_bare_axes)
    if len(found) == 1 and not is_fit:
        return draws
    raise InputError(
        "the fit has no log_lik variable and no log_likelihood "
        "group; add one (in PyMC, with pm.compute_log_likelihood), or name the variable that "
        f"holds it, among {some_of(found, 8)}"
    )
