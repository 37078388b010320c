"""Samplers for binary and count regression under a normal prior."""

from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell.samplers._driver import RunOptions
from mixwell.samplers._gaussian import Gaussian
from mixwell.samplers._gibbs import Gibbs
from mixwell.samplers._glm import Regression
from mixwell.samplers._hastings import NormalApproximation
from mixwell.samplers._mixing_laws import logistic_below, logistic_variances, normal_below
from mixwell.samplers._streams import Streams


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
    design : array_like, shape (observation, coefficient)
        Include a column of ones for an intercept.
    y : array_like, shape (observation,)
    family : {"logit", "poisson"}
        Responses of 0 or 1 with the logit link, or counts with the log link.
    prior_precision : array_like
        Of the normal prior: a matrix, its diagonal, or one number. 0 is a flat prior.
    prior_mean : array_like
    chains : int
        They start from a normal approximation at the mode.
    **run
        `draws`, `warmup`, `seed`, `names`, `until` and `max_draws`, as in `sample`.

    Returns
    -------
    Draws
        The coefficients `beta[0]`, `beta[1]` and so on.

    References
    ----------
    Gamerman (1997), Sampling from the posterior distribution in generalized linear mixed models.
    """
    model = Regression(design, y, family, prior_mean, prior_precision)
    update = NormalApproximation(model.log_density, derivatives=model.derivatives, vectorized=True)
    return model.run(update, chains, run)


def probit(
    design: ArrayLike,
    y: ArrayLike,
    *,
    prior_precision: ArrayLike,
    prior_mean: ArrayLike = 0.0,
    chains: int = 4,
    **run: Unpack[RunOptions],
) -> Draws:
    """Sample a probit regression by data augmentation. The arguments are those of `iwls`.

    The chains start around the mode of the logit model, which lies further from zero.

    References
    ----------
    Albert and Chib (1993), Bayesian analysis of binary and polychotomous response data.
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


def logit(
    design: ArrayLike,
    y: ArrayLike,
    *,
    prior_precision: ArrayLike,
    prior_mean: ArrayLike = 0.0,
    chains: int = 4,
    **run: Unpack[RunOptions],
) -> Draws:
    """Sample a logistic regression by data augmentation. The arguments are those of `iwls`.

    References
    ----------
    Holmes and Held (2006), Bayesian auxiliary variable models for binary and multinomial
    regression.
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
