"""Choosing how many draws go into one batch."""

import math
from numbers import Integral
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.types import Block

BatchSize: TypeAlias = int | Literal["auto", "sqrt", "mcmcse"]
Sizes: TypeAlias = NDArray[np.int64]

MIN_BATCHES = 10
BATCH_HELP = """
batch_size : int or {"auto", "sqrt", "mcmcse"}
    Draws in a batch. "sqrt" is the root of the chain length, and "mcmcse" the default of R's
    mcmcse; both can be far too short for a slow variable. "auto" outlasts the correlation,
    and never lets `lugsail` lower the error.
lugsail : bool
    Double the variance and subtract that from batches a third as long. This errs upwards,
    where plain batch means err downwards."""


def check_size(size: BatchSize, chains: int, draws: int) -> None:
    largest = draws if chains > 1 else draws // 2
    if size not in ("auto", "sqrt", "mcmcse") and not (
        isinstance(size, Integral) and 1 <= int(size) <= largest
    ):
        raise InputError(
            f'batch_size is {size!r}; give "auto", "sqrt", "mcmcse" or 1 to {largest:,} draws'
        )


def batch_sizes(block: Block, size: BatchSize, overlapping: bool, threads: int) -> Sizes:
    """Choose a size for each variable by itself."""
    chains, draws, variables = block.shape
    if size == "auto":
        sizes = np.maximum(correlation_spans(block, threads), math.isqrt(draws))
        return np.minimum(sizes, largest_size(chains, draws, MIN_BATCHES))
    if size == "mcmcse":
        _, bias, time = _core.batch_pilot(block, 1, threads)
        return _optimal_size(bias**2, time**2, draws, 1, overlapping)
    return np.full(variables, math.isqrt(draws) if size == "sqrt" else size, np.int64)


def joint_batch_size(block: Block, size: BatchSize, threads: int) -> int:
    """Choose one size for all variables, which must be finite."""
    chains, draws, variables = block.shape
    if size == "auto":
        largest = largest_size(chains, draws, max(MIN_BATCHES, 2 * variables))
        return int(np.clip(correlation_spans(block, threads).max(), 1, largest))
    if size == "mcmcse":
        sd, bias, time = _core.batch_pilot(block, variables, threads)
        weights = (sd / sd.max()) ** 2
        sums = (np.nansum((weights * figure) ** 2, axis=1) for figure in (bias, time))
        return int(_optimal_size(next(sums), next(sums), draws, variables, overlapping=False))
    return math.isqrt(draws) if size == "sqrt" else int(size)


def largest_size(chains: int, draws: int, batches: int) -> int:
    """Return the largest size that makes this many batches over all chains."""
    return max(draws // math.ceil(batches / chains), 1)


def correlation_spans(block: Block, threads: int) -> Sizes:
    """Return twice the lag at which the correlation sinks into its noise.

    Chains that disagree never get there, which makes their batches as long as can be.
    """
    return 2 * np.nan_to_num(_core.correlation_lags(block, True, threads)).astype(np.int64)


def _optimal_size(
    squared_bias: NDArray[np.float64],
    squared_variance: NDArray[np.float64],
    draws: int,
    variables: int,
    overlapping: bool,
) -> Sizes:
    """Minimise each chain's mean squared error as mcmcse does, and average over the chains."""
    with np.errstate(invalid="ignore"):
        best = np.cbrt((1.5 if overlapping else 1) * draws * squared_bias / squared_variance)
    sizes = np.clip(np.nan_to_num(best), 1, max(draws // max(variables + 1, MIN_BATCHES), 1))
    return np.asarray(sizes.astype(np.int64).sum(axis=0) // len(sizes))
