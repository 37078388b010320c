"""Monte Carlo standard errors from the means of batches of draws."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from mixwell import _core
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray, Names
from mixwell._diagnostics.batch_size import BATCH_HELP, BatchSize, Sizes, batch_sizes, check_size
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printed, Printout
from mixwell.io._inputs import DrawsLike

_LUGSAIL_RATIO = 3


@dataclass(frozen=True, repr=False, eq=False)
class BatchMeans(Printed, Generic[Form]):
    """Estimates over all chains, shaped (...).

    Attributes
    ----------
    mean, sd : float or ndarray
    mcse, ess : float or ndarray
        The standard error of `mean`, and the effective sample size that it implies. NaN for a
        constant or non-finite variable.
    batch_size, batches : int or ndarray
        The draws in a batch, and how many such batches fit into the chains side by side.
    """

    mean: Form
    sd: Form
    mcse: Form
    ess: Form
    batch_size: Form
    batches: Form


@of_arrays(BatchMeans[Array])
@shared_help(batches=BATCH_HELP)
def batch_means(
    x: DrawsLike,
    *,
    batch_size: BatchSize = "auto",
    lugsail: bool = True,
    overlapping: bool = False,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> BatchMeans[Any]:
    """Estimate the error of each variable's mean from how much the means of batches vary.

    Batches of all chains are compared with their common mean. It needs 12 draws per chain.

    Parameters
    ----------
    $x
    $batches
    overlapping : bool
        Start a batch at every draw, which takes a third off the variance of the estimate.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    BatchMeans
        Each variable's mean, sd, MCSE and ESS.

    References
    ----------
    $vats_2022

    $liu_2022

    Examples
    --------
    >>> fit = mixwell.read(mixwell.example("eight_schools"))
    >>> batch_means(fit, variables=["mu", "tau"]).mcse.round(2).tolist()
    [0.04, 0.05]
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    require_size(draws, "batch_means", length=MIN_DRAWS_FOR_ESS)
    check_size(batch_size, draws.n_chains, draws.n_draws)
    mean, sd, mcse, ess, sizes, batches = draws.per_variable(
        lambda block: estimate(block, thread_count, batch_size, lugsail, overlapping)
    )
    columns = {"mean": mean, "sd": sd, "mcse": mcse, "ess": ess}
    columns |= {"batch_size": sizes.astype(np.int64), "batches": batches.astype(np.int64)}
    meaning = "Batch means: mcse is the standard error of the mean, if the chains have converged."
    printout = Printout(meaning, draws.name_source, columns, -ess)
    return BatchMeans(*map(draws.arrange, columns.values()), printout=printout)


def estimate(
    block: Block,
    threads: int,
    size: BatchSize = "auto",
    lugsail: bool = True,
    overlapping: bool = False,
) -> FloatArray:
    """Return the fields of `BatchMeans`, as (field, variable)."""
    chains, draws, _ = block.shape
    sizes = batch_sizes(block, size, overlapping, threads)
    pairs = np.stack([sizes, lugsail_sizes(sizes) if lugsail else sizes], axis=1)
    mean, sd, plain, short = _core.batch_means(block, pairs, overlapping, threads)
    lifted = 2 * plain - short
    time = np.where(lifted > (plain if size == "auto" else 0), lifted, plain)
    with np.errstate(divide="ignore"):
        ess = chains * draws / time
    return np.stack([mean, sd, sd / np.sqrt(ess), ess, sizes, chains * (draws // sizes)])


def lugsail_sizes(sizes: Sizes | int) -> Sizes:
    """Return the sizes of the shorter batches. Short batches stay, which turns lugsail off."""
    return np.where(sizes < 2 * _LUGSAIL_RATIO, sizes, sizes // _LUGSAIL_RATIO)
