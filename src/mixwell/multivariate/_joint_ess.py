"""Multivariate effective sample size, and how much of it a precision calls for."""

from __future__ import annotations

import math

import numpy as np

from mixwell._base.arguments import level, positive, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.batch_means import lugsail_sizes
from mixwell._diagnostics.batch_size import (
    BATCH_HELP,
    MIN_BATCHES,
    BatchSize,
    check_size,
    joint_batch_size,
)
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell.io._inputs import DrawsLike
from mixwell.multivariate._joint_covariance import finite_values, scatter, standardize, whitener


@shared_help(batches=BATCH_HELP)
def multi_ess(
    x: DrawsLike,
    *,
    batch_size: BatchSize = "auto",
    lugsail: bool = True,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> float:
    """Estimate the effective sample size of all means together, from batch means.

    It is a geometric mean over directions, so one slow variable can hide among many fast ones. The
    default batches also correct the determinant for their number; without that, the result is too
    high unless batches far outnumber variables.

    It takes at most 5,000 variables. Non-finite, constant or linearly dependent ones raise an
    error that names them. The matrix products use NumPy's own threads.

    Parameters
    ----------
    $x
    $batches
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    float
        To be compared with `min_ess`.

    References
    ----------
    $vats_2019

    Examples
    --------
    >>> fit = mixwell.read(mixwell.example("eight_schools"))
    >>> print(f"{multi_ess(fit, variables=['mu', 'tau']):.0f}")
    4662
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    chains, length, count = draws.shape
    method = f"multi_ess of {count:,} variables"
    require_size(draws, method, length=least_draws(chains, count))
    check_size(batch_size, chains, length)
    values = finite_values(draws, "multi_ess", thread_count)
    with np.errstate(invalid="ignore"):  # Constant variables are about to be refused.
        size = joint_batch_size(values, batch_size, thread_count)
    standardize(values)
    whiten = whitener(scatter(values) / (chains * length - 1), draws.names, "the covariance")
    if (batches := chains * (length // size)) <= count:
        raise InputError(
            f"{method} needs more batches than variables, but batch_size {size:,} makes "
            f"{batches:,}; give a smaller batch_size, or "
            f"{size * (count // chains + 1):,} draws per chain"
        )
    sizes = [size, int(lugsail_sizes(size)) if lugsail else size]
    long, short = (whiten.T @ _batch_covariance(values, each) @ whiten for each in sizes)
    if batch_size == "auto":
        plain = _mean_time(long) / _shrinkage(batches, count)
        lower = _mean_time(short) / _shrinkage(chains * (length // sizes[1]), count)
        time = max(2 * plain - lower, plain)
    else:
        time = _mean_time(2 * long - short) or _mean_time(long)
    return chains * length / time if time > 0 else math.nan


def least_draws(chains: int, variables: int) -> int:
    """Return the draws per chain that `multi_ess` needs."""
    return max(MIN_DRAWS_FOR_ESS, math.ceil(max(MIN_BATCHES, 2 * variables) / chains))


def _batch_covariance(centred: FloatArray, size: int) -> FloatArray:
    chains, length, variables = centred.shape
    count = length // size
    means = centred[:, : count * size].reshape(chains, count, size, variables).mean(axis=2)
    return np.asarray(scatter(means) * size / (chains * count - 1))


def _mean_time(covariance: FloatArray) -> float:
    """Return the geometric mean of the eigenvalues, or 0 if they are not all positive."""
    times = np.linalg.eigvalsh(covariance)
    return math.exp(np.log(times).mean()) if times[0] > 0 else 0.0


def _shrinkage(batches: int, variables: int) -> float:
    """Return the typical `_mean_time` of the covariance of independent standard normal batches."""
    from scipy.special import digamma

    degrees = batches - 1
    return 2 / degrees * math.exp(digamma((degrees - np.arange(variables)) / 2).mean())


@shared_help()
def min_ess(variables: int, *, epsilon: float = 0.05, alpha: float = 0.05) -> int:
    """Return the `multi_ess` at which all means together are known to a relative precision.

    Parameters
    ----------
    variables : int
        How many means are estimated.
    epsilon : float
        The size of the confidence region, as a share of the target's own spread.
    alpha : float
        The region has confidence 1 - `alpha`.

    Returns
    -------
    int
        The effective draws to aim for, over all chains.

    References
    ----------
    $vats_2019

    Examples
    --------
    >>> min_ess(1), min_ess(10)
    (6146, 8831)
    """
    ratio = ess_precision(1, variables, alpha=alpha) / positive(epsilon, "epsilon")
    return round(min(ratio, 1e150) ** 2)


@shared_help()
def ess_precision(ess: float, variables: int, *, alpha: float = 0.05) -> float:
    """Return the relative precision that a multivariate ESS gives: the inverse of `min_ess`.

    Parameters
    ----------
    ess : float
        The result of `multi_ess`.
    variables : int
        How many means are estimated.
    alpha : float
        The region has confidence 1 - `alpha`.

    Returns
    -------
    float
        The size of the confidence region, as a share of the target's own spread.

    References
    ----------
    $vats_2019

    Examples
    --------
    >>> print(f"{ess_precision(10_000, 5):.4f}")
    0.0464
    """
    from scipy.special import chdtri

    count = whole_number(variables, "variables")
    log_ball = math.log(math.pi) - 2 / count * math.lgamma(count / 2 + 1)
    quantile = chdtri(count, level(alpha, "alpha"))
    return math.sqrt(math.exp(log_ball) * quantile / positive(ess, "ess"))
