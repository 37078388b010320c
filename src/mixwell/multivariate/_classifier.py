"""R*: can a classifier tell which chain a draw came from?"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mixwell._base.arguments import generator, level, one_of
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import some_of
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray, Names, Seed
from mixwell._diagnostics.dependence import block_edges, within_times
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.halves import half_chains
from mixwell._diagnostics.resampling import (
    log_arrangements,
    replicate_count,
    shuffled_limit,
    shuffled_p_value,
)
from mixwell._diagnostics.results import Judged, Outcome, outcome_of
from mixwell._diagnostics.series import rank_normalize
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike
from mixwell.multivariate._trees import predict, trainers
from mixwell.multivariate._usable import varying_columns

MIN_DRAWS_PER_CLASS = 10
# A tree keeps a probability for each class at each of its nodes.
MAX_CLASSES = 256
_TRAINING_SHARE = 0.7
_TIMES_PER_GAP = 3
_MAX_TEST_BLOCKS = 10


@dataclass(frozen=True, eq=False, repr=False)
class RStar(Judged):
    """R*, how sure it is, and which variables give the chains away.

    Attributes
    ----------
    value : float
        `classes` times the accuracy on held-out draws: about 1 when the chains have mixed.
    limit, p_value : float
        From shuffling blocks of held-out draws between the chains. NaN after a random hold-out,
        when no variable varies, or when there are too few blocks for any result to fail.
    support, probabilities : ndarray
        The exact distribution of R* when labels are drawn from the predicted probabilities.
    importance : dict of str to float
        Each variable's share of the trees' gain, largest first. Read it only if R* fails.
    ess : float
        Effective draws of the slowest variable, from its autocorrelation within chains.
    classes : int
        The chains, after splitting.
    alpha : float
    """

    value: float
    limit: float
    p_value: float
    support: FloatArray
    probabilities: FloatArray
    importance: dict[str, float]
    ess: float
    classes: int
    alpha: float

    @property
    def mean(self) -> float:
        """The mean of the uncertainty distribution, usually below `value`."""
        return float(self.support @ self.probabilities)

    @property
    def sd(self) -> float:
        """Its standard deviation, which leaves out the randomness of the hold-out and the fit."""
        return math.sqrt(np.square(self.support - self.mean) @ self.probabilities)

    @property
    def share_above_one(self) -> float:
        return float(self.probabilities[self.support > 1].sum())

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.p_value, self.alpha, self.ess)

    def __repr__(self) -> str:
        meaning = {
            "fail": f"the chains can be told apart, most by {some_of(list(self.importance)[:3])}",
            "pass": "a classifier cannot tell the chains apart",
            "inconclusive": "these held-out draws cannot show that the chains have mixed",
        }[self.outcome]
        test = f" (limit {self.limit:.3f}, p = {self.p_value:.2g})" if self.p_value > 0 else ""
        return (
            f"R* = {self.value:.3f}{test}: {meaning}. Its uncertainty distribution has mean "
            f"{self.mean:.3f} and lies {self.share_above_one:.0%} above 1."
        )


@shared_help()
def rstar(
    x: DrawsLike,
    *,
    classifier: Literal["forest", "boosted"] = "forest",
    split: bool = True,
    holdout: Literal["blocked", "random"] = "blocked",
    trees: int | None = None,
    alpha: float = 0.05,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> RStar:
    """R*: can a classifier tell which chain a draw came from?

    It trains trees to name a draw's chain and compares their accuracy with guessing, so it sees
    faults that no single variable shows. It needs scikit-learn. Leave out variables that reveal
    the chain, such as a step size.

    Parameters
    ----------
    $x
    classifier : {"forest", "boosted"}
        A random forest, or gradient-boosted trees of four leaves.
    split : bool
        Treat each half of a chain as a chain, which shows drift.
    holdout : {"blocked", "random"}
        Test on the last 30% of each chain, after a gap, or on a random 30% as the paper does.
        Autocorrelation alone lifts R* far above 1 under the random hold-out.
    trees : int, optional
        By default 100 for the forest, and 50 rounds of boosting.
    $alpha
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    RStar
        The value, its limit and the outcome, and the variables that give the chains away.

    References
    ----------
    $lambert_2022

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(2, 400, 3))
    >>> x[0, :, 2] += 3
    >>> result = rstar(x, trees=10)
    >>> result.outcome, next(iter(result.importance))
    ('fail', 'x[2]')
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    rng, alpha = generator(seed), level(alpha)
    is_blocked = one_of(holdout, "holdout", ("blocked", "random")) == "blocked"
    models = trainers(classifier, trees, rng)
    classes = _class_count(draws, split)
    varying = varying_columns(draws, threads)
    # Trees see only order, and ranks keep it through scikit-learn's rounding to float32.
    scores = rank_normalize(Draws(draws.store), threads=threads)
    scores = scores[:, :, varying] if len(varying) else scores[:, :, :1]
    time = float(within_times(Draws(scores), threads).max())

    labelled = half_chains(scores) if split else scores
    training, held_out = _blocked(labelled, time) if is_blocked else _random(labelled, rng)
    predicted, varying_gains = predict(models, training, held_out, resolve_threads(threads))
    # Jitter breaks tied votes, which would otherwise all go to the first chain.
    guesses = (predicted + 1e-9 * rng.random(predicted.shape)).argmax(axis=2)
    value = classes * float((guesses == np.arange(classes)[:, np.newaxis]).mean())
    limit, p_value = math.nan, math.nan
    if is_blocked and len(varying):
        limit, p_value = _shuffle_test(value, guesses, time, alpha, rng)

    hit_chances = predicted[np.arange(classes), :, np.arange(classes)].ravel()
    gains = np.zeros(draws.n_variables)
    gains[varying] = varying_gains[: len(varying)]
    return RStar(
        value=value,
        limit=limit,
        p_value=p_value,
        support=np.arange(len(hit_chances) + 1) / held_out.shape[1],
        probabilities=poisson_binomial(hit_chances),
        importance={draws.names[i]: float(gains[i]) for i in np.argsort(-gains, kind="stable")},
        ess=draws.n_chains * draws.n_draws / time,
        classes=classes,
        alpha=alpha,
    )


def _class_count(draws: Draws, split: bool) -> int:
    parts = 2 if split else 1
    require_size(draws, "R*", chains=2 // parts, length=MIN_DRAWS_PER_CLASS * parts)
    if parts * draws.n_chains > MAX_CLASSES:
        raise InputError(
            f"x has {draws.n_chains:,} chains; R* takes at most {MAX_CLASSES // parts}, "
            "so pass some of them, or see rhat_nested"
        )
    return parts * draws.n_chains


def _blocked(chains: Block, time: float) -> tuple[Block, Block]:
    cut = round(_TRAINING_SHARE * chains.shape[1])
    gap = min(math.ceil(_TIMES_PER_GAP * time), cut // 2)
    return chains[:, : cut - gap], chains[:, cut:]


def _random(chains: Block, rng: np.random.Generator) -> tuple[Block, Block]:
    shuffled = np.stack([rng.permutation(chain) for chain in chains])
    cut = round(_TRAINING_SHARE * chains.shape[1])
    return shuffled[:, :cut], shuffled[:, cut:]


def _shuffle_test(
    value: float, guesses: NDArray[np.intp], time: float, alpha: float, rng: np.random.Generator
) -> tuple[float, float]:
    """If the chains agree, a block of held-out draws could as well have come from any of them."""
    classes, length = guesses.shape
    edges = block_edges(length, time, _MAX_TEST_BLOCKS)
    blocks = len(edges) - 1
    if log_arrangements(classes, blocks) < -math.log(alpha):
        return math.nan, math.nan
    is_guess = guesses[:, :, np.newaxis] == np.arange(classes)
    votes = np.add.reduceat(is_guess, edges[:-1], axis=1, dtype=np.int32).reshape(-1, classes)
    labels = np.repeat(np.arange(classes, dtype=np.uint8), blocks)
    deals = rng.permuted(np.tile(labels, (replicate_count(None, alpha, 4999), 1)), axis=1)
    shuffled = votes[np.arange(len(votes)), deals].sum(axis=1) / length
    return shuffled_limit(shuffled, alpha), shuffled_p_value(value, shuffled)


def poisson_binomial(chances: FloatArray) -> FloatArray:
    """Give the probability of each number of successes, in independent trials of these chances."""
    from scipy.signal import convolve

    if len(chances) > 256:
        halves = map(poisson_binomial, np.array_split(chances, 2))
        return np.asarray(np.maximum(convolve(*halves), 0))
    law = np.ones(1)
    for chance in chances:
        law = np.convolve(law, [1 - chance, chance])
    return law
