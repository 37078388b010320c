"""Samplers for binary and count regression under a normal prior."""

from __future__ import annotations

from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.help import shared_help
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell.samplers._driver import RUN_HELP, RunOptions
from mixwell.samplers._gaussian import Gaussian
from mixwell.samplers._gibbs import Gibbs
from mixwell.samplers._glm import Regression
from mixwell.samplers._hastings import NormalApproximation
from mixwell.samplers._mixing_laws import logistic_below, logistic_variances, normal_below
from mixwell.samplers._streams import Streams

_HELP = {
    "data": """
design : array_like, shape (observation, coefficient)
    Include a column of ones for an intercept.
y : array_like, shape (observation,)
    The responses: 0 or 1, or counts for a Poisson regression.""",
    "prior": """
prior_precision : array_like
    Of the normal prior: a matrix, its diagonal, or one number. 0 is a flat prior.
prior_mean : array_like
    One number, or one per coefficient.
chains : int
    They start from a normal approximation at the mode.""",
    "coefficients": """
Draws
    The coefficients `beta[0]`, `beta[1]` and so on.""",
    "run": RUN_HELP,
}


@shared_help(**_HELP)
def iwls(
    design: ArrayLike,
    y: ArrayLike,
    *,
    family: Literal["logit", "poisson"],
    prior_precision: ArrayLike,
    prior_mean: ArrayLike = 0.0,
    chains: int = 4,
    **run: Unpack[RunOptions],
) -> Draws:
    """Sample a generalised linear model with proposals from iteratively weighted least squares.

    Parameters
    ----------
    $data
    family : {"logit", "poisson"}
        Responses of 0 or 1 with the logit link, or counts with the log link.
    $prior
    $run

    Returns
    -------
    $coefficients

    References
    ----------
    $gamerman_1997

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> design = np.column_stack([np.ones(50), rng.normal(size=50)])
    >>> y = design[:, 1] + rng.normal(size=50) > 0
    >>> iwls(design, y, family="logit", prior_precision=0.1, draws=100, warmup=50, seed=1)
    <Draws: 4 chains of 100 draws, 2 variables: beta[0], beta[1]>
    """
    model = Regression(design, y, family, prior_mean, prior_precision)
    update = NormalApproximation(model.log_density, derivatives=model.derivatives, vectorized=True)
    return model.run(update, chains, run)


@shared_help(**_HELP)
def probit(
    design: ArrayLike,
    y: ArrayLike,
    *,
    prior_precision: ArrayLike,
    prior_mean: ArrayLike = 0.0,
    chains: int = 4,
    **run: Unpack[RunOptions],
) -> Draws:
    """Sample a probit regression by data augmentation.

    The chains start around the mode of the logit model, which lies further from zero.

    Parameters
    ----------
    $data
    $prior
    $run

    Returns
    -------
    $coefficients

    References
    ----------
    $albert_1993

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> design = np.column_stack([np.ones(50), rng.normal(size=50)])
    >>> y = design[:, 1] + rng.normal(size=50) > 0
    >>> probit(design, y, prior_precision=0.1, draws=100, warmup=50, seed=1)
    <Draws: 4 chains of 100 draws, 2 variables: beta[0], beta[1]>
    """
    model = Regression(design, y, "logit", prior_mean, prior_precision)
    sign = 2 * model.y - 1
    precision = model.precision(np.ones_like(sign))
    conditional = Gaussian(precision, "the posterior precision", model.prior_mean[None])

    def draw(beta: FloatArray, streams: Streams) -> FloatArray:
        eta = beta @ model.design.T
        latent = eta - sign * normal_below(sign * eta, streams)
        return conditional.draw(model.prior_linear + latent @ model.design, streams)

    return model.run(Gibbs(draw, vectorized=True), chains, run)


@shared_help(**_HELP)
def logit(
    design: ArrayLike,
    y: ArrayLike,
    *,
    prior_precision: ArrayLike,
    prior_mean: ArrayLike = 0.0,
    chains: int = 4,
    **run: Unpack[RunOptions],
) -> Draws:
    """Sample a logistic regression by data augmentation.

    Parameters
    ----------
    $data
    $prior
    $run

    Returns
    -------
    $coefficients

    References
    ----------
    $holmes_2006

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> design = np.column_stack([np.ones(50), rng.normal(size=50)])
    >>> y = design[:, 1] + rng.normal(size=50) > 0
    >>> logit(design, y, prior_precision=0.1, draws=100, warmup=50, seed=1)
    <Draws: 4 chains of 100 draws, 2 variables: beta[0], beta[1]>
    """
    model = Regression(design, y, "logit", prior_mean, prior_precision)
    sign = 2 * model.y - 1

    def draw(beta: FloatArray, streams: Streams) -> FloatArray:
        eta = beta @ model.design.T
        residuals = -sign * logistic_below(sign * eta, streams)
        weights = 1 / logistic_variances(residuals, streams)
        conditional = Gaussian(model.precision(weights), "the posterior precision", beta)
        linear = model.prior_linear + (weights * (eta + residuals)) @ model.design
        return conditional.draw(linear, streams)

    return model.run(Gibbs(draw, vectorized=True), chains, run)
