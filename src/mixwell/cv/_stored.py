"""Cross-validation diagnostics of draws that are all at hand."""

from __future__ import annotations

import math

import numpy as np

from mixwell._base.arguments import generator, whole_number
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.types import Names, Seed
from mixwell._diagnostics.entry import checked_draws, draws_for_figures, require_size
from mixwell._diagnostics.forms import PerVariable, per_chain
from mixwell.cv._accumulator import FOLD_HELP, Accumulator
from mixwell.cv._results import Comparison, RhatMax, Score
from mixwell.io._inputs import DrawsLike


@shared_help(**FOLD_HELP)
def score(
    x: DrawsLike,
    *,
    batch_size: int = 50,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Score:
    """The cross-validation log score of a model, and whether there are enough draws to trust it.

    Parameters
    ----------
    $densities
    $batch_size
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    Score
        The sum over folds of the log mean density, with its MCSE and ESS by batch means.

    References
    ----------
    $cooper_2024

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(-1, 0.5, (4, 500, 10))
    >>> result = score(x)
    >>> print(f"{result.value:.2f} +- {result.mcse:.2f}")
    -8.82 +- 0.04
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    sums = Accumulator(batch_size=batch_size, draws=draws.n_draws, threads=threads)
    batches = 1 if draws.n_chains > 1 else 2
    require_size(draws, f"score with batch_size={batch_size}", length=batches * batch_size)
    return sums.update(draws).score()


@shared_help(**FOLD_HELP)
def rhat_max(
    x: DrawsLike,
    *,
    blocks: int | None = None,
    replace: bool = False,
    alpha: float = 0.05,
    replicates: int | None = None,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> RhatMax:
    """The largest R-hat over the folds, and how large chance makes it among so many.

    Pass a dict of models to judge them together. It cannot see a drift that all chains share.

    Parameters
    ----------
    $densities
    $blocks
    $shuffles
    $alpha
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    RhatMax
        The value, its benchmark and the outcome.

    References
    ----------
    $cooper_2024

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(-1, 0.5, (4, 500, 10))
    >>> x[0, :, 7] += 0.5
    >>> result = rhat_max(x)
    >>> result.outcome, int(result.fold_rhat.argmax())
    ('fail', 7)
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    require_size(draws, "rhat_max", chains=2, length=2)
    sums = Accumulator(blocks=blocks, draws=draws.n_draws, threads=threads).update(draws)
    return sums.rhat_max(replace=replace, alpha=alpha, replicates=replicates, seed=seed)


@shared_help()
def compare(first: Score, second: Score) -> Comparison:
    """Say which of two models predicts better, and whether more draws could change that.

    Parameters
    ----------
    first, second : Score
        The results of `score`, on the same two or more folds.

    Returns
    -------
    Comparison
        The difference, with its uncertainty from the data and from sampling.

    References
    ----------
    $cooper_2024

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(-1, 0.5, (4, 500, 10))
    >>> print(f"{compare(score(x), score(x - 0.1)).difference:.1f}")
    1.0
    """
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


@per_chain
@shared_help()
def starting_points(
    x: DrawsLike,
    *,
    folds: int,
    chains: int,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
) -> PerVariable:
    """Pick random draws of the full-data fit, from which to start every fold's chains.

    Check that fit first: such starts are not dispersed, so a mode that it missed stays hidden.

    Parameters
    ----------
    $x
    folds, chains : int
        The folds, and the chains of each.
    $seed
    $figure_selection
    $burnin
    $axes

    Returns
    -------
    ndarray, shape (fold, chain, ...)
        In the form of `x`. No draw is used twice while others are left.

    References
    ----------
    $cooper_2024

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 500, 3))
    >>> starting_points(x, folds=10, chains=2).shape
    (10, 2, 3)
    """
    draws = draws_for_figures(x, chain_axis, draw_axis, variables, exclude, burnin)
    shape = whole_number(folds, "folds", most=10**7), whole_number(chains, "chains", most=10**6)
    order = generator(seed).permutation(draws.n_chains * draws.n_draws)
    chain, draw = np.divmod(np.resize(order, shape), draws.n_draws)
    return draws.arrange(draws.per_variable(lambda block: block[chain, draw]), ["fold", "chain"])
