"""Posteriors whose means are known, in closed form or by quadrature.

Each function simulates a data set and returns it with those means, under Stan's names.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats


class Problem(NamedTuple):
    program: str
    data: dict[str, Any]
    means: Mapping[str, float]
    tails: Mapping[str, tuple[float, float]] = {}
    """The 5% and 95% quantiles, where they are known too."""


def named(first: int = 1, **arrays: ArrayLike) -> dict[str, float]:
    return {
        f"{name}[{','.join(str(i + first) for i in index)}]" if index else name: float(value)
        for name, array in arrays.items()
        for index, value in np.ndenumerate(array)
    }


def grid_means(log_density: Callable[[NDArray], NDArray], *ranges: tuple[float, float]) -> NDArray:
    """The mean of each coordinate, by the midpoint rule on 300 points a side."""
    axes = [low + (high - low) * (np.arange(300) + 0.5) / 300 for low, high in ranges]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
    return special.softmax(log_density(points)) @ points


def groups(y: ArrayLike, sigma: ArrayLike, program: str = "groups") -> Problem:
    """The normal hierarchy. Given tau all else is normal, so one integral remains."""
    y, sigma = np.asarray(y, float), np.asarray(sigma, float)
    tau = np.exp(np.linspace(-12, 8, 4000))[:, None]
    weight = 1 / (sigma**2 + tau**2)
    precision = weight.sum(axis=1, keepdims=True) + 1 / 25
    mu = (weight * y).sum(axis=1, keepdims=True) / precision
    fit = (np.log(weight) - weight * y**2).sum(axis=1, keepdims=True) + precision * mu**2
    prior = np.log(tau) - np.log1p((tau / 5) ** 2)
    mass = special.softmax((fit - np.log(precision)) / 2 + prior).ravel()
    theta = mass @ (mu + tau**2 * weight * (y - mu))
    means = named(mu=mass @ mu[:, 0], tau=mass @ tau[:, 0], theta=theta, y_rep=theta)
    low, high = np.interp([0.05, 0.95], mass.cumsum() - mass / 2, tau[:, 0])
    return Problem(program, {"J": len(y), "y": y, "sigma": sigma}, means, {"tau": (low, high)})


def schools(rng: Generator, program: str = "groups") -> Problem:
    """Rubin's (1981) coaching effects."""
    return groups([28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18], program)


def simulated_groups(rng: Generator, tau: float, sigma: float, program: str = "groups") -> Problem:
    theta = rng.normal(rng.normal(0, 5), tau, 10)
    return groups(rng.normal(theta, sigma), np.full(10, sigma), program)


def groups_of_any_spread(rng: Generator) -> Problem:
    return simulated_groups(rng, abs(rng.normal(0, 5)), 10)


def groups_of_any_size(rng: Generator, program: str) -> Problem:
    """6 to 40 groups, whose spread is 0.6 to 2.5 times the noise, so that some necks are mild."""
    count, tau = round(6 * (40 / 6) ** rng.random()), 3 * rng.uniform(0.6, 2.5)
    theta = rng.normal(rng.normal(0, 5), tau, count)
    return groups(rng.normal(theta, 3), np.full(count, 3), program)


def design(rng: Generator, rows: int, columns: int) -> NDArray:
    return np.column_stack([np.ones(rows), rng.standard_normal((rows, columns - 1))])


def mean_root(squares: float, degrees: int) -> float:
    """The mean of sigma, when `squares` / sigma² is chi-square."""
    return np.sqrt(squares / 2) / special.poch((degrees - 1) / 2, 0.5)


def regression(rng: Generator) -> Problem:
    x = design(rng, 30, 4)
    y = rng.normal(x @ rng.standard_normal(4))
    beta, (squares,), *_ = np.linalg.lstsq(x, y, rcond=None)
    means = named(beta=beta, sigma=mean_root(squares, 30 - 4), y_rep=x[:10] @ beta)
    return Problem("regression", {"N": 30, "K": 4, "X": x, "y": y}, means)


def penalised_regression(rng: Generator) -> Problem:
    x = rng.standard_normal((30, 4))
    y = rng.normal(1 + x @ rng.standard_normal(4))
    centred = x - x.mean(axis=0)
    beta = np.linalg.solve(centred.T @ centred + np.eye(4), centred.T @ y)
    squares = ((y - y.mean() - centred @ beta) ** 2).sum() + beta @ beta
    intercept = y.mean() - x.mean(axis=0) @ beta
    means = named(0, intercept=intercept, beta=beta, sigma=mean_root(squares, 30 - 1))
    return Problem("ridge", {"X": x, "y": y}, means)


def binary(rng: Generator, program: str = "logistic") -> Problem:
    """Binary regression under a standard normal prior, for Stan or for a Gibbs sampler."""
    log_link = special.log_ndtr if program == "probit" else special.log_expit
    x = design(rng, 25, 2)
    y = (rng.random(25) < np.exp(log_link(x @ [0.2, 0.3]))).astype(int)
    signed = x * (2 * y[:, None] - 1)
    beta = grid_means(
        lambda b: log_link(b @ signed.T).sum(axis=1) - (b**2).sum(axis=1) / 2, (-5, 5), (-5, 5)
    )
    means = named(int(program == "logistic"), beta=beta)
    return Problem(program, {"N": 25, "X": x, "y": y, "precision": 1}, means)


def separated(rng: Generator) -> Problem:
    x = design(rng, 12, 2)
    x[:, 1] -= np.median(x[:, 1])
    return Problem("logistic", {"N": 12, "X": x, "y": 1 * (x[:, 1] > 0), "precision": 0}, {})


def empty_cell(rng: Generator) -> Problem:
    return Problem("empty_cell", {"K": 4, "y": [7, 12, 0, 9]}, {})


def rates(rng: Generator) -> Problem:
    exposure = rng.uniform(0.5, 10, 10)
    y = rng.poisson(rng.gamma(2, size=10) * exposure)
    rate = (2 + y) / (1 + exposure)
    means = named(rate=rate, y_rep=rate * exposure)
    return Problem("rates", {"N": 10, "y": y, "exposure": exposure}, means)


def shares(rng: Generator) -> Problem:
    counts = rng.multinomial(40, rng.dirichlet(np.ones(6)))
    log_odds = special.digamma(counts[0] + 1) - special.digamma(counts[1] + 1)
    means = named(share=(counts + 1) / 46, log_odds=log_odds)
    return Problem("shares", {"K": 6, "counts": counts}, means)


def covariance(rng: Generator) -> Problem:
    y = rng.multivariate_normal(np.zeros(3), 0.6 * np.eye(3) + 0.4, 30)
    return Problem("covariance", {"N": 30, "scatter": y.T @ y}, named(Sigma=y.T @ y / (30 - 4)))


def local_level(rng: Generator) -> Problem:
    y = rng.normal(rng.standard_normal(30).cumsum())
    steps = np.eye(30) - np.eye(30, k=-1)
    level = np.linalg.solve(steps.T @ steps + np.eye(30), y)
    return Problem("local_level", {"T": 30, "y": y}, named(level=level, forecast=level[-1]))


def robust(rng: Generator) -> Problem:
    y = rng.standard_t(4, 20)
    mu, sigma = grid_means(
        lambda p: stats.t.logpdf(y, 4, p[:, :1], p[:, 1:]).sum(axis=1) - np.log(p[:, 1]),
        *((-3, 3), (0, 6)),
    )
    return Problem("robust", {"N": 20, "y": y}, named(mu=mu, sigma=sigma, y_rep=mu))


def mixture(rng: Generator, parts: int = 2, is_ordered: bool = False) -> Problem:
    centres = 5 * (np.arange(parts) - (parts - 1) / 2)
    y = rng.normal(np.repeat(centres, 5))
    data = {"N": len(y), "K": parts, "is_ordered": int(is_ordered), "y": y}
    if not is_ordered:
        return Problem("mixture", data, {})

    def log_density(mu: NDArray) -> NDArray:
        fit = special.logsumexp(-((y[:, None] - mu[:, None]) ** 2) / 2, axis=2).sum(axis=1)
        return np.where(mu[:, 0] < mu[:, 1], fit - (mu**2).sum(axis=1) / 50, -np.inf)

    return Problem("mixture", data, named(sorted_mu=grid_means(log_density, (-8, 8), (-8, 8))))


def linear_normal(rng: Generator, x: NDArray, prior_sd: float) -> Problem:
    y = rng.normal(x @ rng.standard_normal(x.shape[1]))
    beta = np.linalg.solve(x.T @ x + np.eye(x.shape[1]) / prior_sd**2, x.T @ y)
    data = {"N": len(x), "K": x.shape[1], "X": x, "y": y, "prior_sd": prior_sd}
    return Problem("linear_normal", data, named(beta=beta, fitted=x[0] @ beta))


def correlated_slopes(rng: Generator, correlation: float) -> Problem:
    x = rng.multivariate_normal(np.zeros(3), correlation + (1 - correlation) * np.eye(3), 12)
    return linear_normal(rng, x, 10)


def two_intercepts(rng: Generator) -> Problem:
    return linear_normal(rng, np.column_stack([np.ones(6), design(rng, 6, 2)]), 3000)


def unanchored_ratings(rng: Generator) -> Problem:
    first, second = np.triu_indices(4, 1)
    return linear_normal(rng, np.eye(4)[first] - np.eye(4)[second], 3000)


def many_means(rng: Generator) -> Problem:
    y = rng.normal(0, np.sqrt(2), 100)
    return Problem("many_means", {"K": 100, "y": y}, named(theta=y / 2, average=y.mean() / 2))


def funnel(rng: Generator, spread: float) -> Problem:
    return Problem("funnel", {"K": 5, "spread": spread}, named(log_scale=0, effect=np.zeros(5)))


def wall(rng: Generator, bound: float) -> Problem:
    mean = -stats.norm.pdf(bound) / stats.norm.cdf(bound)
    return Problem("wall", {"bound": bound}, named(x=mean, other=np.zeros(3)))


def stiff(rng: Generator, edge: float) -> Problem:
    return Problem("stiff", {"edge": edge}, named(x=0, width=0))


def two_modes(rng: Generator, gap: float, share: float, sd: float) -> Problem:
    data = {"gap": gap, "share": share, "sd": sd}
    return Problem("two_modes", data, named(x=gap * (share - 0.5)))


def abundance(rng: Generator) -> Problem:
    """Animals that are each seen with an unknown chance. Many unseen ones make a long, slow tail.

    Their number at a site is Poisson, with a rate that is gamma. The chance is beta.
    """
    sites, seen, shape, decay, hits, misses = 10, 30, 0.5, 0.05, 4, 6

    def mean_rate(chance: NDArray) -> NDArray:
        return (shape + seen) / (decay + sites * chance)

    chance = (np.arange(10_000) + 0.5) / 10_000
    log_density = stats.beta.logpdf(chance, hits + seen, misses)
    mass = special.softmax(log_density + (shape + seen) * np.log(mean_rate(chance)))
    data = {"counts": (sites, seen), "gamma": (shape, decay), "beta": (hits, misses)}
    return Problem("abundance", data, named(rate=mass @ mean_rate(chance), chance=mass @ chance))


def normal(rng: Generator, covariance: ArrayLike, mixing: ArrayLike | None = None) -> Problem:
    """A normal law for a single-site Gibbs sampler, which reports `mixing` times its state."""
    mixing = np.eye(len(covariance)) if mixing is None else np.asarray(mixing)
    data = {"precision": np.linalg.inv(covariance), "mixing": mixing}
    return Problem("normal", data, named(0, x=np.zeros(len(mixing))))
