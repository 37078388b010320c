"""What the cross-validation diagnostics return."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixwell._base.text import counted, number, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.results import Judged, Outcome, outcome_of

# Batches shorter than this many autocorrelation times understate the MCSE by a tenth or more.
_TIMES_PER_BATCH = 5


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """One model's cross-validation score. Folds are numbered from 0.

    Attributes
    ----------
    fold_scores : ndarray, shape (fold,)
        The log of each fold's mean density.
    variances, long_run_variances : ndarray, shape (fold,)
        Of the density over its mean: between single draws, and from batch means.
    draws : int
        Each fold's draws in whole batches, over all chains.
    batch_size : int
    divergences : ndarray of int, shape (fold,)
    """

    fold_scores: FloatArray
    variances: FloatArray
    long_run_variances: FloatArray
    draws: int
    batch_size: int
    divergences: NDArray[np.int64]

    @property
    def value(self) -> float:
        """The sum of the fold scores. Higher is better."""
        with np.errstate(invalid="ignore", over="ignore"):
            return float(self.fold_scores.sum())

    @property
    def mcse(self) -> float:
        return math.sqrt(self.long_run_variances.sum() / self.draws)

    @property
    def ess(self) -> float:
        """On the scale of one fold's draws."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return float(self.draws * self.variances.sum() / self.long_run_variances.sum())

    @property
    def fold_ess(self) -> FloatArray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.draws * self.variances / self.long_run_variances

    def __repr__(self) -> str:
        lines = [
            f"Cross-validation score {self.value:.6g} over {counted(len(self.fold_scores), 'fold')}"
            f", with MCSE {number(self.mcse, '.2g')} and ESS {number(self.ess, '.0f')}."
        ]
        if undefined := np.flatnonzero(np.isnan(self.fold_ess)).tolist():
            lines.append(f"Constant, zero or non-finite densities in fold {some_of(undefined)}.")
        if self.batch_size * self.ess < _TIMES_PER_BATCH * self.draws:
            lines.append("Batches are short for this autocorrelation: the true MCSE is larger.")
        if total := int(self.divergences.sum()):
            lines.append(f"The sampler reported {counted(total, 'divergence')}.")
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How much better the first of two models predicts.

    Attributes
    ----------
    difference : float
        The first score minus the second.
    fold_differences : ndarray, shape (fold,)
    se : float
        The uncertainty that comes from the data. More draws do not reduce it.
    mcse, ess : float
        The uncertainty that comes from sampling, over both models.
    probability : float
        That the first model predicts better, by the normal approximation with `se`.
    """

    difference: float
    fold_differences: FloatArray
    se: float
    mcse: float
    ess: float
    probability: float

    def __repr__(self) -> str:
        advice = "is under" if self.mcse < 0.1 * self.se else "needs more draws to fall under"
        return (
            f"The first model scores {self.difference:+.4g} (se {number(self.se, '.2g')}), and "
            f"predicts better with probability {number(self.probability, '.3f')}. "
            f"The MCSE, {number(self.mcse, '.2g')}, {advice} a tenth of the se."
        )


@dataclass(frozen=True, eq=False, repr=False)
class RhatMax(Judged):
    """The largest R-hat over the folds, beside what mixed chains would give.

    Attributes
    ----------
    value : float
        NaN if any fold's is.
    fold_rhat : ndarray, shape (fold,)
        Unsplit R-hat of the log densities, without ranks.
    benchmark : ndarray, shape (replicate,)
        The statistic after blocks of draws are shuffled between chains.
    limit, p_value : float
        From the benchmark. The p-value is NaN if there are too few blocks for any result to fail.
    frozen : tuple of (int, int)
        The fold and the chain, from 0, of each chain that never moves.
    alpha : float
    """

    value: float
    fold_rhat: FloatArray
    benchmark: FloatArray
    limit: float
    p_value: float
    frozen: tuple[tuple[int, int], ...]
    alpha: float

    @property
    def undefined_folds(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(np.isnan(self.fold_rhat)).tolist())

    @property
    def outcome(self) -> Outcome:
        return "fail" if self.frozen else outcome_of(self.p_value, self.alpha)

    def __repr__(self) -> str:
        if self.undefined_folds:
            meaning = f"constant or non-finite in fold {some_of(self.undefined_folds)}"
        else:
            meaning = {
                "fail": f"poor mixing, above all in fold {self.fold_rhat.argmax()}",
                "pass": "no more than mixed chains give",
                "inconclusive": "too few blocks or chains to tell",
            }[outcome_of(self.p_value, self.alpha)]
        if self.frozen:
            meaning += f", but (fold, chain) {some_of(self.frozen)} never moves"
        return (
            f"R-hat-max is {number(self.value, '.4f')} (limit {number(self.limit, '.4f')}, "
            f"p = {number(self.p_value, '.2g')}): {meaning}."
        )
