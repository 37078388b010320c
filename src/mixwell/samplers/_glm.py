"""The posterior of a binary or count regression under a normal prior."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linprog, minimize
from scipy.special import expit

from mixwell._base.arguments import generator, one_of, whole_number
from mixwell._base.errors import InputError
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.names import element_names
from mixwell.samplers._arguments import finite_array, per_coordinate, regression_data, square_matrix
from mixwell.samplers._chains import Update
from mixwell.samplers._driver import RunOptions, sample
from mixwell.samplers._gaussian import Gaussian, cholesky
from mixwell.samplers._streams import Streams


class _Family(NamedTuple):
    """A likelihood exp(y·η − cumulant(η)), under its canonical link."""

    cumulant: Callable[[FloatArray], FloatArray]
    mean: Callable[[FloatArray], FloatArray]
    variance: Callable[[FloatArray], FloatArray]
    most: float
    responses: str


_FAMILIES = {
    "logit": _Family(
        lambda eta: np.logaddexp(0, eta), expit, lambda eta: expit(eta) * expit(-eta), 1, "0 or 1"
    ),
    "poisson": _Family(np.exp, np.exp, np.exp, np.inf, "counts"),
}
# Past this linear predictor the Poisson likelihood has underflowed, and its weights soon overflow.
_MAX_PREDICTOR = 200.0
_ROUNDING = 1e-10


class Regression:
    """A regression's data and prior. Coefficients have one row per chain."""

    def __init__(
        self, design: ArrayLike, y: ArrayLike, family: str, mean: ArrayLike, precision: ArrayLike
    ) -> None:
        self.family = _FAMILIES[one_of(family, "family", _FAMILIES)]
        self.design, self.y = regression_data(design, y)
        bad = np.flatnonzero((self.y < 0) | (self.y > self.family.most) | (self.y % 1 > 0))
        if len(bad):
            raise InputError(f"y[{bad[0]}] is {self.y[bad[0]]:g}; give {self.family.responses}")
        size = self.design.shape[1]
        mean = per_coordinate(mean, "prior_mean", size)
        self.prior_mean = finite_array(mean, "prior_mean", ("coefficient",))
        self.prior_precision = square_matrix(precision, "prior_precision", size)
        self.prior_linear = self.prior_precision @ self.prior_mean
        self._check_proper()

    def _check_proper(self) -> None:
        """Refuse a prior that is flat along a direction in which the likelihood never falls."""
        prior = finite_array(self.prior_precision, "prior_precision", ("row", "column"))
        # Rescale first, so that a column's units cannot pass for a flat direction.
        scale = np.sqrt(np.where(prior.diagonal() > 0, prior.diagonal(), 1))
        eigenvalues, vectors = np.linalg.eigh(prior / scale / scale[:, None])
        if eigenvalues[0] < -_ROUNDING or not np.allclose(prior, prior.T):
            raise InputError("prior_precision must be symmetric, with no negative eigenvalue")
        flat = self.design @ (vectors[:, eigenvalues < _ROUNDING] / scale[:, None])
        if flat.size and _has_no_peak(flat, self.y == 0, self.y == self.family.most):
            raise InputError(
                "the posterior is improper: under the flat prior, the columns of design are "
                "collinear or predict some responses perfectly; give a positive prior_precision"
            )

    def log_density(self, beta: FloatArray) -> FloatArray:
        eta, offset = beta @ self.design.T, beta - self.prior_mean
        with np.errstate(over="ignore"):
            likelihood = eta @ self.y - self.family.cumulant(eta).sum(axis=1)
        return np.asarray(likelihood - (offset @ self.prior_precision * offset).sum(axis=1) / 2)

    def derivatives(self, beta: FloatArray) -> tuple[FloatArray, FloatArray]:
        eta = np.minimum(beta @ self.design.T, _MAX_PREDICTOR)
        pull = self.prior_linear - beta @ self.prior_precision
        gradient = (self.y - self.family.mean(eta)) @ self.design + pull
        return gradient, self.precision(self.family.variance(eta))

    def precision(self, weights: FloatArray) -> FloatArray:
        of_data: FloatArray = (self.design.T * weights[..., None, :]) @ self.design
        return self.prior_precision + of_data

    def run(self, update: Update, chains: int, options: RunOptions) -> Draws:
        """Sample from starting points drawn around the mode."""
        rng = generator(options.get("seed"))
        mode = np.tile(self._mode(), (whole_number(chains, "chains", 1), 1))
        around = Gaussian(self.derivatives(mode)[1], "the posterior precision", mode)
        init = mode + around.draw(np.zeros_like(mode), Streams(rng, chains))
        names = element_names("beta", [range(mode.shape[1])])
        return sample(update, init, **(RunOptions(names=names) | options | RunOptions(seed=rng)))

    def _mode(self) -> FloatArray:
        origin = np.zeros((1, self.design.shape[1]))
        # Search in units of the curvature, so that the scale of the columns does not matter.
        unit = np.linalg.inv(cholesky(self.derivatives(origin)[1][0], "the precision", origin))
        found = minimize(
            lambda z: -self.log_density(z[None] @ unit)[0],
            origin[0],
            jac=lambda z: -unit @ self.derivatives(z[None] @ unit)[0][0],
            hess=lambda z: unit @ self.derivatives(z[None] @ unit)[1][0] @ unit.T,
            method="trust-exact",
        )
        return np.asarray(found.x @ unit)


def _has_no_peak(
    design: FloatArray, is_least: NDArray[np.bool_], is_most: NDArray[np.bool_]
) -> bool:
    """Whether some direction leaves the likelihood level or rising (Albert and Anderson 1984)."""
    design = design / np.maximum(np.abs(design).max(axis=0), np.finfo(float).tiny)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return True
    toward_limit = np.concatenate([design[is_most], -design[is_least]])
    interior = design[~is_least & ~is_most]
    best = linprog(
        -toward_limit.sum(axis=0),
        A_ub=-toward_limit,
        b_ub=np.zeros(len(toward_limit)),
        A_eq=interior,
        b_eq=np.zeros(len(interior)),
        bounds=(-1, 1),
    )
    return bool(best.success and best.fun < -1e-6)
