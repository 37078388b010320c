"""The two-step check: first each variable alone, then how they depend on one another."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixwell._base.arguments import generator, level
from mixwell._base.errors import InputError
from mixwell._base.forks import no_fork
from mixwell._base.help import shared_help
from mixwell._base.text import counted, some_of
from mixwell._base.types import Block, FloatArray, Names, Seed
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS, MIN_ESS_TO_JUDGE
from mixwell._diagnostics.dependence import within_times
from mixwell._diagnostics.entry import checked_draws, require_size
from mixwell._diagnostics.local_rhat_peak import rhat_inf_figures
from mixwell._diagnostics.results import Judged, Outcome
from mixwell._diagnostics.series import rank_normalize
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike
from mixwell.multivariate._orthants import MAX_USEFUL_DIMENSIONS, JointRhatInf, rhat_inf
from mixwell.multivariate._usable import varying_columns

# The search for pairs holds a few square matrices of this size.
MAX_VARIABLES = 2000
_TESTED_PAIRS = 3


@dataclass(frozen=True, eq=False, repr=False)
class TwoStep(Judged):
    """Whether the chains agree on each variable, and on their dependence.

    Attributes
    ----------
    outcome : {"pass", "fail", "inconclusive"}
    failed_margins : tuple of str
        The variables that fail step 1, worst first.
    joint : JointRhatInf or None
        Step 2, for the variables that came out worst. None if step 1 failed, or fewer than two
        variables vary.
    alpha : float
    """

    outcome: Outcome
    failed_margins: tuple[str, ...]
    joint: JointRhatInf | None
    alpha: float

    def __repr__(self) -> str:
        if self.failed_margins:
            return (
                f"Two-step check fails at step 1: the chains differ in "
                f"{counted(len(self.failed_margins), 'variable')}: {some_of(self.failed_margins)}."
            )
        if self.joint is not None and self.joint.outcome == self.outcome:
            return f"Two-step check: no variable fails alone. {self.joint}"
        if self.outcome == "pass":
            return "Two-step check: the one variable that varies passes."
        return "Two-step check is inconclusive: too few effective draws, or nothing varies."


@shared_help()
def two_step(
    x: DrawsLike,
    *,
    alpha: float = 0.05,
    seed: Seed = 0,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> TwoStep:
    """Test whether the chains agree on each variable and then, if so, on their dependence.

    Both steps use R-hat-infinity, at half of `alpha` each. Up to five variables are tested
    together. Among more, the first third of the draws picks the three pairs whose correlation
    differs most between chains, and the rest tests those pairs.

    Parameters
    ----------
    $x
    $alpha
    $seed
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    TwoStep
        The outcome, and the variables or the joint test behind it.

    References
    ----------
    $moins_2025

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000, 2))
    >>> x[3, :, 1] = 0.9 * x[3, :, 0] + 0.44 * x[3, :, 1]  # one chain is correlated
    >>> result = two_step(x[:, :300])
    >>> result.outcome, result.failed_margins
    ('fail', ())
    """
    draws = checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin)
    rng, alpha = generator(seed), level(alpha)
    require_size(draws, "the two-step check", chains=2, length=MIN_DRAWS_FOR_ESS)
    draws = draws.take(varying_columns(draws, threads))
    if draws.n_variables > MAX_VARIABLES:
        raise InputError(
            f"x has {draws.n_variables:,} variables that vary; the two-step check takes at most "
            f"{MAX_VARIABLES:,}, so choose some with variables="
        )
    each = alpha / (2 * max(draws.n_variables, 1))
    margins = rhat_inf_figures(draws, each, threads=threads)
    failed = np.flatnonzero(margins["value"] > margins["limit"])
    if len(failed):
        worst_first = failed[np.argsort(-margins["value"][failed], kind="stable")]
        return TwoStep("fail", tuple(draws.names[column] for column in worst_first), None, alpha)
    if draws.n_variables == 0:
        return TwoStep("inconclusive", (), None, alpha)
    is_judged = ~np.isnan(margins["p_value"]) & (margins["ess"] >= MIN_ESS_TO_JUDGE)
    alone: Outcome = "pass" if is_judged.all() else "inconclusive"
    if draws.n_variables == 1:
        return TwoStep(alone, (), None, alpha)
    joint = dependence_test(draws, alpha / 2, rng, threads)
    return TwoStep(alone if joint.outcome == "pass" else joint.outcome, (), joint, alpha)


def dependence_test(draws: Draws, alpha: float, seed: Seed, threads: int | None) -> JointRhatInf:
    """Run step 2 on variables that are finite and vary."""
    if draws.n_variables <= MAX_USEFUL_DIMENSIONS:
        return rhat_inf(draws, directions="all", alpha=alpha, seed=seed, threads=threads)
    values, times, rng = draws.to_numpy(), within_times(draws, threads), generator(seed)
    third = draws.n_draws // 3
    pairs = _suspect_pairs(rank_normalize(Draws(values[:, :third]), threads=threads), times)
    tests = []
    for pair in pairs:
        # The gap keeps the draws that chose a pair from counting against it.
        start = third + min(math.ceil(times[pair].max()), third)
        rest = Draws(values[:, start:, pair], [draws.names[column] for column in pair], stats={})
        tests.append(
            rhat_inf(rest, directions="all", alpha=alpha / len(pairs), seed=rng, threads=threads)
        )
    urgency = ("pass", "inconclusive", "fail")
    return max(tests, key=lambda test: (urgency.index(test.outcome), -test.p_value))


def _suspect_pairs(scores: Block, times: FloatArray) -> NDArray[np.intp]:
    """Find the pairs of variables whose Fisher z varies most between chains, given their times."""
    total, squares = np.zeros((2, len(times), len(times)))
    for chain in scores:
        centred = chain - chain.mean(axis=0)
        unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
        with no_fork:
            correlations = unit.T @ unit
        fisher = np.arctanh(np.clip(correlations, -0.999, 0.999))
        total += fisher
        squares += np.square(fisher)
    spread = (squares - np.square(total) / len(scores)) / np.minimum.outer(times, times)
    pairs = np.column_stack(np.triu_indices(len(times), 1))
    return pairs[np.argsort(-spread[pairs[:, 0], pairs[:, 1]], kind="stable")[:_TESTED_PAIRS]]
