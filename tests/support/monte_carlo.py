"""Comparing a sampler's output with a known answer, to within its Monte Carlo error."""

import numpy as np


def assert_mean(values, expected, *, precision):
    """The mean of `values` (chain, draw) is within 4 standard errors of `expected`.

    The error comes from the spread of the chains' means, so it needs many independent chains and
    no autocorrelation estimate. It must be under `precision`, or a sampler that hardly moved
    would pass.
    """
    means = np.mean(values, axis=1)
    assert len(means) >= 30
    error = means.std(ddof=1) / np.sqrt(len(means))
    assert error < precision, f"the standard error is {error:.3g}"
    assert abs(means.mean() - expected) <= 4 * error, f"{means.mean():.5g} +- {error:.2g}"


def assert_moments(values, mean, variance):
    """Both moments match, with errors under 2% of the sd and 3% of the variance."""
    assert_mean(values, mean, precision=0.02 * np.sqrt(variance))
    assert_mean((values - mean) ** 2, variance, precision=0.03 * variance)


def standard_normal(points):
    return -(points**2).sum(axis=-1) / 2


def correlated_normal(sds, rho):
    """Give the covariance with correlations rho^|i - j|, and its log density."""
    index = np.arange(len(sds))
    covariance = np.outer(sds, sds) * rho ** np.abs(index[:, None] - index)
    precision = np.linalg.inv(covariance)
    return covariance, lambda points: -(points @ precision * points).sum(axis=-1) / 2


def assert_average(values, expected, *, precision):
    """The mean of independent `values` is within 4 standard errors, each under `precision`."""
    assert_mean(np.reshape(values, (-1, 1)), expected, precision=precision)


def assert_rate(events, expected):
    """Independent events happen at the `expected` rate, within 3 binomial standard errors."""
    error = np.sqrt(expected * (1 - expected) / np.size(events))
    assert 3 * error < expected, "too few trials to notice that nothing ever happens"
    assert abs(np.mean(events) - expected) <= 3 * error, f"{np.mean(events):.3g} +- {error:.2g}"
