"""Cross-validation diagnostics of draws that are all at hand."""

import math
from typing import Any

import numpy as np

from mixwell._base.arguments import generator, whole_number
from mixwell._base.errors import InputError
from mixwell._base.types import Seed
from mixwell._diagnostics.statistics import checked_draws
from mixwell.cv._accumulator import Accumulator
from mixwell.cv._results import Comparison, RhatMax, Score
from mixwell.io._inputs import DrawsLike, as_draws


def score(
    x: DrawsLike,
    *,
    batch_size: int = 50,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Score:
    """The log score of a model, with its MCSE and ESS by batch means.

    Parameters
    ----------
    x : array_like, shape (chain, draw, fold), or any other form of draws
        The log density of each fold's held-out data. Minus infinity is a density of zero.
    batch_size : int
        Make it several autocorrelation times. The other arguments are those of `rhat`.

    Returns
    -------
    Score

    References
    ----------
    Cooper, Vehtari, Forbes, Simpson and Kennedy (2024), Statistics and Computing 34.
    """
    draws = checked_draws(x, chain_axis, draw_axis)
    sums = Accumulator(batch_size=batch_size, draws=draws.n_draws, threads=threads)
    return sums.update(draws).score()


def rhat_max(
    x: DrawsLike,
    *,
    blocks: int | None = None,
    replace: bool = False,
    alpha: float = 0.05,
    replicates: int | None = None,
    seed: Seed = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> RhatMax:
    """The largest R-hat over the folds, and how large chance makes it among so many.

    It cannot see a drift that all chains share.

    Parameters
    ----------
    x : array_like, shape (chain, draw, fold), or any other form of draws
        As in `score`. Pass a dict of models to judge them together.
    blocks : int, optional
        The benchmark shuffles this many blocks between chains: 5, or 10 for two chains. Each must
        be many autocorrelation times long.
    replace : bool
        Draw the blocks with replacement, as the authors do. That raises too many alarms.
    alpha : float
        The false-alarm rate of the limit.
    replicates : int, optional
        By default 499, or more if `alpha` needs them.

    Returns
    -------
    RhatMax
    """
    draws = checked_draws(x, chain_axis, draw_axis)
    sums = Accumulator(blocks=blocks, draws=draws.n_draws, threads=threads).update(draws)
    return sums.rhat_max(replace=replace, alpha=alpha, replicates=replicates, seed=seed)


def compare(first: Score, second: Score) -> Comparison:
    """Compare two models by their results from `score`, on the same folds."""
    for name, model in (("first", first), ("second", second)):
        if not isinstance(model, Score):
            raise InputError(f"{name} is a {type(model).__name__}; give the result of cv.score")
    folds = len(first.fold_scores)
    if len(second.fold_scores) != folds or folds < 2:
        raise InputError(
            f"the models have {folds} and {len(second.fold_scores)} folds; "
            "score both on the same two or more"
        )
    with np.errstate(invalid="ignore", divide="ignore"):
        differences = first.fold_scores - second.fold_scores
        difference, se = differences.sum(), np.sqrt(folds * differences.var(ddof=1))
        mcse = math.hypot(first.mcse, second.mcse)
        ess = (first.variances.sum() + second.variances.sum()) / mcse**2
        probability = math.erfc(-difference / se / math.sqrt(2)) / 2
    return Comparison(float(difference), differences, float(se), mcse, float(ess), probability)


def starting_points(
    x: DrawsLike,
    *,
    folds: int,
    chains: int,
    seed: Seed = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
) -> Any:
    """Pick random draws of the full-data fit, from which to start every fold's chains.

    Check that fit first: such starts are not dispersed, so a mode that it missed stays hidden.

    Returns
    -------
    ndarray, shape (fold, chain, ...), or a dict of them
        No draw is used twice while others are left.
    """
    draws = as_draws(x, chain_axis, draw_axis)
    shape = whole_number(folds, "folds", most=10**7), whole_number(chains, "chains", most=10**6)
    order = generator(seed).permutation(draws.n_chains * draws.n_draws)
    chain, draw = np.divmod(np.resize(order, shape), draws.n_draws)
    return draws.arrange(draws.per_variable(lambda block: block[chain, draw]), ["fold", "chain"])
