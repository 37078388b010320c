"""Covariance matrices of all variables, and which variables make one singular."""

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell.multivariate._usable import varying_columns

MAX_VARIABLES = 5000
# Files keep as few as six digits, and an exact dependence then leaves about this much variance.
_LEAST_EIGENVALUE = 1e-10


def finite_values(draws: Draws, method: str, threads: int | None) -> FloatArray:
    """Copy the draws. Constant variables stay as zeros, for `whitener` to name."""
    if not 1 <= draws.n_variables <= MAX_VARIABLES:
        raise InputError(
            f"{method} takes 1 to {MAX_VARIABLES:,} variables, but x has {draws.n_variables:,}; "
            "select some"
        )
    is_constant = np.ones(draws.n_variables, bool)
    is_constant[varying_columns(draws, threads)] = False
    values = draws.to_numpy()
    values[:, :, is_constant] = 0
    return values


def standardize(values: FloatArray) -> None:
    """Centre each variable in place, at a scale where products neither overflow nor vanish."""
    largest = np.maximum(values.max(axis=(0, 1)), -values.min(axis=(0, 1)))
    np.ldexp(values, -np.frexp(largest)[1], out=values)
    values -= values[0, 0].copy()
    values -= values.mean(axis=(0, 1))


def scatter(deviations: FloatArray) -> FloatArray:
    """Sum the outer products along the last axis."""
    rows = deviations.reshape(-1, deviations.shape[-1])
    return rows.T @ rows


def whitener(covariance: FloatArray, names: tuple[str, ...], what: str) -> FloatArray:
    """Return A with A' covariance A = I, or name the variables that make that impossible."""
    sd = np.sqrt(np.diag(covariance))
    if len(constant := np.flatnonzero(sd == 0)):
        raise InputError(
            f"{what} is singular: there is no variation in "
            f"{some_of([names[column] for column in constant], 8)}; leave out such variables"
        )
    spreads, axes = np.linalg.eigh(covariance / sd / sd[:, np.newaxis])
    if (flat := spreads < _LEAST_EIGENVALUE).any():
        involved = np.flatnonzero(np.linalg.norm(axes[:, flat], axis=1) > 1e-4)
        raise InputError(
            f"{what} is singular: {some_of([names[column] for column in involved], 8)} are "
            f"linearly dependent; leave out {flat.sum():,} of them"
        )
    return np.asarray(axes / np.sqrt(spreads) / sd[:, np.newaxis])
