"""Cross-validation diagnostics in memory that does not grow with the chains."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from mixwell import _core
from mixwell._base.arguments import kernel_seed, level, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray, Seed
from mixwell._diagnostics.resampling import replicate_count, shuffled_limit, shuffled_p_value
from mixwell._draws.draws import Draws
from mixwell.cv._results import RhatMax, Score
from mixwell.io._inputs import DrawsLike, as_draws

FOLD_HELP = {
    "densities": """
x : array_like, shape (chain, draw, fold), or any other form of draws
    The log density of each fold's held-out data. Minus infinity is a density of zero.""",
    "batch_size": """
batch_size : int
    Draws per batch, for the MCSE. Make it several autocorrelation times.""",
    "blocks": """
blocks : int, optional
    The benchmark of R-hat-max shuffles this many blocks between chains: 5, or 10 for two chains.
    Each must be many autocorrelation times long.""",
    "shuffles": """
replace : bool
    Draw the blocks with replacement, as the authors do. That raises too many alarms.
replicates : int, optional
    Shuffles behind the limit; by default 499, or more if `alpha` needs them.""",
}


@shared_help(**FOLD_HELP)
class Accumulator:
    """Running sums from which the score and R-hat-max can be read at any time.

    The results do not depend on how the draws are cut into chunks.
    Only one thread at a time may use an accumulator.

    Parameters
    ----------
    $batch_size
    $blocks
    draws : int, optional
        The planned draws per chain. Without it there are between `blocks` and twice as many.
    $threads

    Attributes
    ----------
    n_draws : int
        Draws per chain so far.

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(-1, 0.5, (4, 500, 10))
    >>> sums = Accumulator(draws=500).update(x[:, :200]).update(x[:, 200:])
    >>> print(f"{sums.score().value:.2f}", sums.rhat_max().outcome)
    -8.82 pass
    """

    def __init__(
        self,
        *,
        batch_size: int = 50,
        blocks: int | None = None,
        draws: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._batch_size = whole_number(batch_size, "batch_size")
        self._blocks = None if blocks is None else whole_number(blocks, "blocks", 2, 1000)
        self._planned = 1 if draws is None else whole_number(draws, "draws", most=10**15)
        self._threads = resolve_threads(threads)
        self.n_draws = 0
        self._allocate(0, 0)

    def _allocate(self, folds: int, chains: int) -> None:
        """The fields are those of `Density` and `Moments` in the kernel."""
        # Five blocks of two chains can be dealt in only 16 ways, too few for any result to fail.
        blocks = self._blocks or (10 if chains == 2 else 5)
        self._slots, self._block_length = 2 * blocks, -(-self._planned // blocks)
        self._densities = np.zeros((folds, chains, 6))
        self._densities[:, :, 0] = -np.inf
        self._moments = np.zeros((folds, chains, self._slots, 2))
        self._divergences = np.zeros(folds, dtype=np.int64)

    @shared_help(**FOLD_HELP)
    def update(
        self,
        x: DrawsLike,
        *,
        divergent: ArrayLike | None = None,
        chain_axis: int = 0,
        draw_axis: int = 1,
    ) -> Accumulator:
        """Add the next log densities of every chain.

        Parameters
        ----------
        $densities
        divergent : array_like, optional
            Shaped like `x`; it flags divergent transitions.
        $axes

        Returns
        -------
        Accumulator
            This one.
        """
        draws = as_draws(x, chain_axis, draw_axis)
        folds, chains = self._moments.shape[:2]
        if self.n_draws and (draws.n_variables, draws.n_chains) != (folds, chains):
            raise InputError(
                f"x has {draws.n_chains} chains and {draws.n_variables} folds, but earlier draws "
                f"had {chains} and {folds}; keep the shape (chain, draw, fold) even for one draw"
            )
        if draws.n_variables == 0:
            raise InputError("x has no folds; give at least one")
        flags = None if divergent is None else as_draws(divergent, chain_axis, draw_axis)
        if flags is not None and flags.shape != draws.shape:
            raise InputError(f"divergent has shape {flags.shape}; give that of x, {draws.shape}")
        if not self.n_draws:
            self._allocate(draws.n_variables, draws.n_chains)
        self._add(draws)
        if flags is not None:
            self._divergences += flags.per_variable(lambda b: np.count_nonzero(b, axis=(0, 1)))
        return self

    def _add(self, draws: Draws) -> None:
        # Working on copies leaves the sums as they were if a read fails or the user interrupts.
        densities, moments = self._densities.copy(), self._moments.copy()
        for folds, block in draws.blocks():
            seen, length = self.n_draws, self._block_length
            while block.shape[1]:
                if seen == self._slots * length:
                    _merge_neighbours(moments[folds], length)
                    length *= 2
                piece, block = np.split(block, [self._slots * length - seen], axis=1)
                sums = (densities[folds], moments[folds], length, self._batch_size, seen)
                _core.add_fold_draws(piece, *sums, self._threads)
                seen += piece.shape[1]
        self._densities, self._moments = densities, moments
        self.n_draws, self._block_length = seen, length

    def score(self) -> Score:
        """Give the score so far, with its MCSE and ESS."""
        chains, batches = self._densities.shape[1], self.n_draws // self._batch_size
        if chains * batches < 2:
            raise InputError(
                f"too few draws: {self.n_draws} per chain do not fill two batches of "
                f"{self._batch_size}; add draws, or lower batch_size"
            )
        shifts, means, squares, _, batch_means, batch_squares = np.moveaxis(self._densities, 2, 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            shift = shifts.max(axis=1)
            scale = np.exp(shifts - np.where(shift == -np.inf, 0, shift)[:, np.newaxis])
            mean, variance = _pooled(means * scale, squares * scale**2, self.n_draws)
            batch_mean, spread = _pooled(batch_means * scale, batch_squares * scale**2, batches)
            return Score(
                fold_scores=shift + np.log(mean),
                variances=variance / batch_mean**2,
                long_run_variances=self._batch_size * spread / batch_mean**2,
                draws=chains * batches * self._batch_size,
                batch_size=self._batch_size,
                divergences=self._divergences.copy(),
            )

    @shared_help(**FOLD_HELP)
    def rhat_max(
        self,
        *,
        replace: bool = False,
        alpha: float = 0.05,
        replicates: int | None = None,
        seed: Seed = 0,
    ) -> RhatMax:
        """Give R-hat-max so far, with its benchmark.

        Parameters
        ----------
        $shuffles
        $alpha
        $seed

        Returns
        -------
        RhatMax
        """
        chains, alpha = self._moments.shape[1], level(alpha)
        if chains < 2 or self.n_draws < 2:
            raise InputError(
                f"too few draws or chains: R-hat-max needs 2 chains of 2, not {chains} of "
                f"{self.n_draws}"
            )
        starts = np.arange(0, self.n_draws, self._block_length, dtype=np.int64)
        lengths = np.diff(starts, append=self.n_draws)
        moments = np.ascontiguousarray(self._moments[:, :, : len(lengths)])
        count = replicate_count(replicates, alpha, 499)
        fold_rhat, benchmark = _core.shuffle_fold_blocks(
            moments, lengths, count, replace, kernel_seed(seed), self._threads
        )
        means, squares = np.moveaxis(moments, 3, 0)
        is_frozen = ((means == means[:, :, :1]) & (squares == 0)).all(axis=2)
        value, limit = float(fold_rhat.max()), shuffled_limit(benchmark, alpha)
        arrangements = (len(lengths) - 1) * math.lgamma(chains + 1)
        can_fail = arrangements >= -math.log(alpha) and alpha * (count + 1) >= 1
        p_value = shuffled_p_value(value, benchmark) if can_fail else math.nan
        frozen = tuple((int(fold), int(chain)) for fold, chain in np.argwhere(is_frozen))
        return RhatMax(value, fold_rhat, benchmark, limit, p_value, frozen, alpha)


def _merge_neighbours(moments: FloatArray, length: int) -> None:
    """Join full blocks of `length` draws in pairs, which frees the later half of the slots."""
    first, second = moments[:, :, ::2], moments[:, :, 1::2]
    with np.errstate(invalid="ignore", over="ignore"):
        gap = second[..., 0] - first[..., 0]
        squares = first[..., 1] + second[..., 1] + gap**2 * length / 2
        merged = np.stack([first[..., 0] + gap / 2, squares], axis=-1)
    moments[:] = np.concatenate([merged, np.zeros_like(merged)], axis=2)


def _pooled(means: FloatArray, squares: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """Give each fold's mean and variance, from chains of `count` values each."""
    mean = means.mean(axis=1)
    total = (squares + count * (means - mean[:, np.newaxis]) ** 2).sum(axis=1)
    return mean, total / (count * means.shape[1] - 1)
