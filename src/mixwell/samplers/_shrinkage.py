"""Gibbs samplers for linear regression with a ridge or lasso prior."""

from __future__ import annotations

from collections.abc import Callable
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.arguments import generator, positive, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.names import element_names
from mixwell.samplers._arguments import regression_data
from mixwell.samplers._driver import RUN_HELP, RunOptions, sample
from mixwell.samplers._gaussian import Gaussian
from mixwell.samplers._gibbs import Gibbs
from mixwell.samplers._mixing_laws import reciprocal_inverse_gaussian
from mixwell.samplers._streams import Streams


class _LinearModel:
    """y ~ N(intercept + Xβ, σ²). A point is the intercept, β, σ and then any penalty."""

    def __init__(self, design: ArrayLike, y: ArrayLike) -> None:
        design, y = regression_data(design, y)
        if np.ptp(y) == 0:
            raise InputError(f"y is always {y[0]:g}, which leaves no noise to estimate")
        self.size = design.shape[1]
        self._design_mean, self._y_mean = design.mean(axis=0), y.mean()
        self._design, self._y = design - self._design_mean, y - self._y_mean
        self._gram, self._moment = self._design.T @ self._design, self._design.T @ self._y

    def coefficients_and_sigma(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        return points[:, 1 : self.size + 1], points[:, [self.size + 1]]

    def draw(self, points: FloatArray, variances: FloatArray, streams: Streams) -> FloatArray:
        """Draw β, then σ, then the intercept, under the prior β ~ N(0, σ²·variances)."""
        rows, sigma = len(self._y), self.coefficients_and_sigma(points)[1]
        precision = self._gram + np.eye(self.size) / variances[..., None]
        normal = Gaussian(precision, "the posterior precision", points)
        beta = normal.draw(self._moment, streams, sigma)
        residuals = self._y - beta @ self._design.T
        squares = (residuals**2).sum(axis=1) + (beta**2 / variances).sum(axis=1)
        sigma = np.sqrt(squares / streams.each(lambda rng: rng.chisquare(rows - 1 + self.size)))
        noise = sigma * streams.normal(1)[:, 0] / np.sqrt(rows)
        return np.column_stack([self._y_mean - beta @ self._design_mean + noise, beta, sigma])

    def run(
        self,
        draw: Callable[[FloatArray, Streams], FloatArray],
        chains: int,
        options: RunOptions,
        **more_starts: float,
    ) -> Draws:
        """Sample from starting points that are spread on the scale of the data."""
        rng = generator(options.get("seed"))
        streams = Streams(rng, whole_number(chains, "chains", 1))
        sigma = self._y.std() * np.exp(streams.normal(1))
        spread = self._design.std(axis=0)
        beta = sigma * streams.normal(self.size) / np.where(spread > 0, spread, 1)
        more = np.tile(list(more_starts.values()), (chains, 1))
        init = np.column_stack([np.full(chains, self._y_mean), beta, sigma, more])
        names = ["intercept", *element_names("beta", [range(self.size)]), "sigma", *more_starts]
        options = RunOptions(names=names) | options | RunOptions(seed=rng)
        return sample(Gibbs(draw, vectorized=True), init, **options)


_DATA = """
design : array_like, shape (observation, coefficient)
    Without a column of ones. The columns are not rescaled, so their units affect the prior.
y : array_like, shape (observation,)
    The responses.
chains : int
    How many to run."""


@shared_help(data=_DATA, run=RUN_HELP)
def ridge(
    design: ArrayLike, y: ArrayLike, *, penalty: float, chains: int = 4, **run: Unpack[RunOptions]
) -> Draws:
    """Sample a linear regression with the prior β ~ N(0, σ²/penalty).

    The intercept and log σ have flat priors.

    Parameters
    ----------
    $data
    penalty : float
        How hard to shrink the coefficients.
    $run

    Returns
    -------
    Draws
        `intercept`, `beta[0]`, `beta[1]` and so on, and `sigma`.

    Examples
    --------
    >>> design, noise = np.random.default_rng(1).normal(size=(2, 50, 1))
    >>> ridge(design, (design + noise).ravel(), penalty=1, draws=100, warmup=50, seed=1).names
    ('intercept', 'beta[0]', 'sigma')
    """
    model = _LinearModel(design, y)
    variances = np.full(model.size, 1 / positive(penalty, "penalty"))
    return model.run(lambda points, streams: model.draw(points, variances, streams), chains, run)


@shared_help(data=_DATA, run=RUN_HELP)
def lasso(
    design: ArrayLike,
    y: ArrayLike,
    *,
    penalty: float | None = None,
    penalty_prior: tuple[float, float] | None = None,
    chains: int = 4,
    **run: Unpack[RunOptions],
) -> Draws:
    """Sample a linear regression whose coefficients have Laplace priors of rate penalty/σ.

    Parameters
    ----------
    $data
    penalty : float, optional
        A fixed penalty. Give this or `penalty_prior`.
    penalty_prior : (float, float), optional
        The shape and rate of a gamma prior on the square of the penalty.
    $run

    Returns
    -------
    Draws
        `intercept`, `beta[0]`, `beta[1]` and so on, `sigma`, and `penalty` if it has a prior.

    References
    ----------
    $park_2008

    Examples
    --------
    >>> design, noise = np.random.default_rng(1).normal(size=(2, 50, 1))
    >>> lasso(design, (design + noise).ravel(), penalty=1, draws=100, warmup=50, seed=1).names
    ('intercept', 'beta[0]', 'sigma')
    """
    model = _LinearModel(design, y)

    def variances_at(points: FloatArray, rate: FloatArray | float, streams: Streams) -> FloatArray:
        beta, sigma = model.coefficients_and_sigma(points)
        noise = streams.normal(model.size), streams.uniform(model.size)
        return reciprocal_inverse_gaussian(rate * np.abs(beta) / sigma, *noise) / rate**2

    def draw_fixed(points: FloatArray, streams: Streams) -> FloatArray:
        return model.draw(points, variances_at(points, fixed, streams), streams)

    def draw_with_penalty(points: FloatArray, streams: Streams) -> FloatArray:
        variances = variances_at(points, points[:, -1:], streams)
        gamma = streams.each(lambda rng: rng.gamma(shape + model.size))
        drawn = np.sqrt(gamma / (rate + variances.sum(axis=1) / 2))
        return np.column_stack([model.draw(points, variances, streams), drawn])

    if penalty is not None and penalty_prior is None:
        fixed = positive(penalty, "penalty")
        return model.run(draw_fixed, chains, run)
    if penalty is not None or penalty_prior is None or np.shape(penalty_prior) != (2,):
        raise InputError(
            f"penalty is {penalty!r} and penalty_prior is {penalty_prior!r}; "
            "give either penalty, or penalty_prior=(shape, rate)"
        )
    shape, rate = (positive(value, "an entry of penalty_prior") for value in penalty_prior)
    return model.run(draw_with_penalty, chains, run, penalty=np.sqrt(shape / rate))
