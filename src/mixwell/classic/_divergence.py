"""Kullback-Leibler divergence between the joint densities of chains."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from mixwell import _core
from mixwell._base.arguments import generator
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import chain_label
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Names, Seed
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.forms import Array, Form, of_arrays
from mixwell._diagnostics.printout import Printout
from mixwell._diagnostics.results import JudgedVariables, Outcome
from mixwell.classic._joint_sample import Thin, joint_sample
from mixwell.io._inputs import DrawsLike

_MIN_SAMPLE, _MAX_SAMPLE = 20, 2000
_FRESH_DRAWS = 2000
_MAX_CHAINS = 64
# Multiples of `chance`, which is one noisy shuffle.
_DOUBTFUL, _GROSS = 4, 8
# Beside the largest draw, a chain with a narrower range is as good as stuck.
_LEAST_RANGE = 1e-100


@dataclass(frozen=True, repr=False, eq=False)
class KlDivergence(JudgedVariables, Generic[Form]):
    """How far apart the joint densities of the chains are.

    Attributes
    ----------
    value : float
        The largest entry of `matrix`. Infinite if a variable is stuck in a chain.
    chance : float
        The same figure after dealing the draws to the chains at random. The test fails if
        `value` is over 8 times this, and is inconclusive from 4 times.
    matrix : ndarray, shape (chain, chain)
        For each pair, the mean of the divergences in the two directions.
    without : float or ndarray, shape (...)
        For the farthest pair, the divergence with each variable left out in turn. It falls most
        for the variables at fault. NaN if there is only one.
    thin : int
        Every `thin`th draw was used.
    outcome : {"pass", "fail", "inconclusive"}
        Of all variables together. The result is true in an `if` only on a pass.
    """

    value: float
    chance: float
    matrix: FloatArray
    without: Form
    thin: int


@of_arrays(KlDivergence[Array])
@shared_help()
def kl_divergence(
    x: DrawsLike,
    *,
    thin: Thin = "auto",
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> KlDivergence[Any]:
    """Compare the chains' joint densities, which shows chains that differ in dependence alone.

    It takes 2 to 64 chains of at most 10 continuous variables. With 1,000 draws per chain after
    thinning, chance gives about 0.01 for one variable and 0.02 for two, and a shift of one sd
    gives 0.5. This is mixwell's version of the authors' Tool 1, on adaptive kernel estimates.

    Parameters
    ----------
    $x
    thin : "auto" or int
        Use every `thin`th draw. "auto" is the autocorrelation time of the slowest variable.
        It is raised until at most 2,000 draws per chain remain.
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    KlDivergence
        The divergence of each pair of chains, what chance gives, and the outcome.

    References
    ----------
    $dixit_2017

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(2, 300))
    >>> x[0] += 1
    >>> result = kl_divergence(x)
    >>> print(f"{result.value:.1f}", result.outcome)
    0.4 fail
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    thread_count = resolve_threads(threads)
    require_size(draws, "kl_divergence", chains=2)
    if draws.n_chains > _MAX_CHAINS:
        raise InputError(f"x has {draws.n_chains:,} chains; give at most {_MAX_CHAINS}")
    sample, thin = joint_sample(
        draws, "kl_divergence", thin, _MIN_SAMPLE, _MAX_SAMPLE, thread_count
    )
    sample /= np.abs(sample).max(axis=(0, 1))
    sample -= np.median(sample, axis=(0, 1))
    rng = generator(seed)
    matrix = _divergences(sample, rng, thread_count)
    pair = np.unravel_index(np.argmax(matrix - np.eye(len(matrix))), matrix.shape)
    without = np.full(draws.n_variables, np.nan)
    for column in range(draws.n_variables if draws.n_variables > 1 else 0):
        rest = np.delete(sample[list(pair)], column, axis=2)
        without[column] = _divergences(rest, rng, thread_count)[0, 1]

    dealt = rng.permutation(sample.reshape(-1, draws.n_variables)).reshape(sample.shape)
    value, chance = float(matrix[pair]), float(_divergences(dealt, rng, thread_count).max())
    one, other = (chain_label(draws.provenance.chain_labels, int(chain)) for chain in pair)
    meaning = (
        f"Joint KL divergence: {value:.3g} between chains {one} and {other}, on "
        f"{sample.shape[1]:,} draws each. Chance alone gives about {chance:.2g}."
    )
    printout = Printout(meaning, draws.name_source, {"without it": without}, -without)
    outcome: Outcome = "pass" if value <= _DOUBTFUL * chance else "inconclusive"
    if value > _GROSS * chance or value == np.inf:
        outcome = "fail"
    return KlDivergence(
        value, chance, matrix, draws.arrange(without), thin, printout=printout, outcome=outcome
    )


class _AdaptiveDensity:
    """A Gaussian product kernel estimate whose kernels widen where draws are sparse."""

    def __init__(self, sample: FloatArray, threads: int) -> None:
        count, dimensions = sample.shape
        self._sample, self._threads = sample, threads
        self._bandwidths = sample.std(axis=0, ddof=1) * (4 / ((dimensions + 2) * count)) ** (
            1 / (dimensions + 4)
        )
        self._centres = np.ascontiguousarray((sample / self._bandwidths).T)
        self._widths = np.ones(count)
        pilot = self.log_density(sample)
        self._widths = np.exp((pilot.mean() - pilot) / 2)

    def log_density(self, points: FloatArray) -> FloatArray:
        scaled = np.ascontiguousarray(points / self._bandwidths)
        density = _core.mixture_log_density(self._centres, self._widths, scaled, self._threads)
        return density - float(np.log(self._bandwidths).sum())

    def draw(self, rng: np.random.Generator) -> FloatArray:
        # Using every kernel equally often takes noise out of the average.
        kernels = np.tile(np.arange(len(self._sample)), -(-_FRESH_DRAWS // len(self._sample)))
        noise = rng.standard_normal((len(kernels), len(self._bandwidths)))
        noise *= self._widths[kernels, np.newaxis] * self._bandwidths
        return np.asarray(self._sample[kernels] + noise)


def _divergences(sample: FloatArray, rng: np.random.Generator, threads: int) -> FloatArray:
    moving = np.flatnonzero((np.ptp(sample, axis=1) > _LEAST_RANGE).all(axis=1))
    densities = [_AdaptiveDensity(sample[chain], threads) for chain in moving]
    directed = np.full((len(sample), len(sample)), np.inf)
    for place, chain in enumerate(moving):
        points = densities[place].draw(rng)
        fits = np.array([density.log_density(points).mean() for density in densities])
        directed[chain, moving] = fits[place] - fits
    np.fill_diagonal(directed, 0)
    return np.asarray(np.maximum((directed + directed.T) / 2, 0))
