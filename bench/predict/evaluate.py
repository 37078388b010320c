"""Score the model on base programs held out with all their mutants."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from bench.predict.learn import Example, fit, fit_sizes_only, folds
from mixwell.predict._blame import apportion

_RESAMPLES = 1000
Rows = np.ndarray


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


class HeldOut:
    """Each example's predictions by models that never saw its base program."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self.failed = np.array([each.failed for each in examples])
        self.risk, self.sizes_only, self.majority, self.novelty = np.zeros((4, len(examples)))
        self.ranked: dict[int, list[int]] = {}
        for training, held in folds(examples):
            model, sizes_model = fit(training), fit_sizes_only(training)
            for index in held:
                features = examples[index].features
                self.risk[index], credit = model.risk(features)
                self.ranked[index] = list(apportion(features, credit).lines)
                self.sizes_only[index] = sizes_model.risk(features)[0]
                self.novelty[index] = model.novelty(features)
        self.majority[:] = self.failed.mean()
        self._bases = np.array([each.run.base for each in examples])

    def flagged(self, risk: Rows) -> Rows:
        """For a calibrated risk, the best cut for balanced accuracy is the rate of failure."""
        return risk > self.failed.mean()

    def estimate(self, statistic: Callable[[Rows], float], where: Rows | bool = True) -> Estimate:
        """A statistic of the rows `where`, with a 95% interval from resampling base programs."""
        groups = [np.flatnonzero((self._bases == base) & where) for base in np.unique(self._bases)]
        groups = [group for group in groups if len(group)]
        picks = np.random.RandomState(0).randint(len(groups), size=(_RESAMPLES, len(groups)))
        values = [statistic(np.concatenate([groups[i] for i in pick])) for pick in picks]
        return Estimate(statistic(np.concatenate(groups)), *np.percentile(values, [2.5, 97.5]))

    def score(
        self, metric: Callable[[Rows, Rows], float], risk: Rows, where: Rows | bool = True
    ) -> Estimate:
        return self.estimate(lambda rows: metric(self.failed[rows], risk[rows]), where)

    def mean(self, values: Rows, where: Rows | bool = True) -> Estimate:
        return self.estimate(lambda rows: float(values[rows].mean()), where)

    def gain_over_sizes(self) -> Estimate:
        def gain(rows: Rows) -> float:
            ours, theirs = (
                balanced_accuracy(self.failed[rows], self.flagged(risk[rows]))
                for risk in (self.risk, self.sizes_only)
            )
            return ours - theirs

        return self.estimate(gain)

    def blame(self, top: int) -> tuple[Rows, Rows, Rows]:
        """By row: did it fail with changed text; is a changed line in the `top`; and by chance."""
        eligible, hit, chance = np.zeros((3, len(self.examples)))
        for index, each in enumerate(self.examples):
            ranked = self.ranked[index]
            changed = each.run.mutant.changed_lines().intersection(ranked)
            eligible[index] = each.failed and any(edit.lines for edit in each.run.mutant.edits)
            hit[index] = not changed.isdisjoint(ranked[:top])
            chance[index] = chance_of_hit(len(ranked), len(changed), top)
        return eligible.astype(bool), hit, chance


def chance_of_hit(lines: int, changed: int, top: int) -> float:
    """The probability that `top` lines drawn at random include a changed one."""
    return 1 - math.comb(lines - changed, top) / math.comb(lines, top)


def balanced_accuracy(failed: Rows, flagged: Rows) -> float:
    return float(np.mean(flagged[failed]) + np.mean(~flagged[~failed])) / 2


def auc(failed: Rows, risk: Rows) -> float:
    return float(rankdata(risk)[failed].mean() - (failed.sum() + 1) / 2) / np.sum(~failed)


def brier(failed: Rows, risk: Rows) -> float:
    return float(np.mean((risk - failed) ** 2))
