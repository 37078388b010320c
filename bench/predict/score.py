"""Score the shipped model on the test cases, store its scores, and print the manual's tables."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from bench.predict.corpus import TEST, TRAINING, Case, cases
from bench.predict.tables import Run, failures
from bench.predict.train import CUT, logistic, store
from mixwell.predict import Prediction, Scores, predict
from mixwell.predict._tape import NotUnderstoodError

Rows = np.ndarray
_WEAK_SPOT = "// weak spot"


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def balanced_accuracy(failed: Rows, flagged: Rows) -> float:
    return float(np.mean(flagged[failed]) + np.mean(~flagged[~failed])) / 2


def auc(failed: Rows, risk: Rows) -> float:
    return float(rankdata(risk)[failed].mean() - (failed.sum() + 1) / 2) / np.sum(~failed)


def _count_parameters(case: Case) -> int:
    try:
        return case.density().tape.inputs
    except NotUnderstoodError:
        return 10  # the corpus's median


def sizes_only(members: Sequence[Case]) -> tuple[Rows, float]:
    """The risks that the numbers of data and of parameters give, and the best cut for them."""

    def sizes(of: Sequence[Case]) -> Rows:
        data = [sum(map(np.size, case.data().values())) for case in of]
        return np.log([data, [parameters[case] for case in of]]).T

    training = failures(cases(*TRAINING))
    parameters = {case: _count_parameters(case) for case in [*training, *members]}
    features = sizes([*training])
    w = logistic(features, np.array([*training.values()]), least=None)
    return expit(w[0] + sizes(members) @ w[1:]), float(expit(w[0] + features @ w[1:]).mean())


class Test:
    def __init__(self) -> None:
        labels = failures(cases(*TEST))
        self.cases, self.failed = [*labels], np.array([*labels.values()])
        programs = np.array([case.program.stem for case in self.cases])
        groups = [np.flatnonzero(programs == name) for name in np.unique(programs)]
        picks = np.random.RandomState(0).randint(len(groups), size=(2000, len(groups)))
        self._resamples = [np.concatenate([groups[i] for i in pick]) for pick in picks]

    def estimate(self, statistic: Callable[..., float], *columns: Rows) -> Estimate:
        """With a 95% interval from resampling base programs."""
        values = [statistic(self.failed[r], *(c[r] for c in columns)) for r in self._resamples]
        return Estimate(statistic(self.failed, *columns), *np.percentile(values, [2.5, 97.5]))

    def of_failures(self, hit: Rows) -> Estimate:
        return self.estimate(lambda failed, hits: hits[failed].mean(), hit)

    def blamed(self, found: list[Prediction], top: int) -> Estimate:
        lines = [[b.source for b in f.blame[:top] if b.contribution > 0] for f in found]
        return self.of_failures(np.array([_WEAK_SPOT in " ".join(each) for each in lines]))

    def row(self, name: str, risk: Rows, cut: float, found: list[Prediction] | None = None) -> str:
        accuracy = self.estimate(balanced_accuracy, risk > cut)
        first = f"{self.blamed(found, 1):.0%}" if found else ""
        ranking, missed = self.estimate(auc, risk), self.of_failures(risk < 0.2)
        return f"| {name} | {accuracy:.1%} | {ranking:.3f} | {missed:.1%} | {first} |"


def _risks(found: list[Prediction]) -> Rows:
    return 1 - np.array([each.probability_converged for each in found])


def _describe_labels() -> None:
    runs = Run.read()
    first = {run.case: run for run in runs if not run.repeat}
    for folders in (TRAINING, TEST):
        members = [first[case.name] for case in cases(*folders)]
        print(*folders, dict(Counter(f"{run.outcome} {run.verdict}" for run in members)))
    same = [run.verdict == first[run.case].verdict for run in runs if run.repeat]
    print(f"with another seed, {sum(same)} of {len(same)} labels stay the same")


def _describe_causes(members: Sequence[Case], found: list[Prediction]) -> None:
    first = {run.case: run.finding for run in Run.read() if not run.repeat}
    pairs = Counter(
        (each.blame[0].cause, first[case.name])
        for case, each in zip(members, found, strict=True)
        if first[case.name] and 1 - each.probability_converged > CUT
    )
    same = sum(count for (ours, theirs), count in pairs.items() if ours == theirs)
    print(f"of {pairs.total()} flagged failures, {same} have the verdict's cause:", dict(pairs))


def main() -> None:
    test = Test()
    found = [predict(case.program, data=case.data()) for case in test.cases]
    risk, (by_size, size_cut) = _risks(found), sizes_only(test.cases)
    print("| Model | Balanced accuracy | AUC | Failures given over 80% | Weak spot blamed first |")
    print("|---" * 5 + "|", test.row("This one", risk, CUT, found), sep="\n")
    print(test.row("Sizes only", by_size, size_cut))
    print("\n| Probability of converging | Cases | Converged |\n|---|---|---|")
    for low, high in pairwise([0, 0.2, 0.5, 0.8, 1]):
        inside = (low < 1 - risk) & (1 - risk <= high)
        print(f"| {low:.0%} to {high:.0%} | {inside.sum()} | {np.sum(~test.failed[inside])} |")
    print()
    _describe_labels()
    _describe_causes(test.cases, found)
    for case, failed, each in zip(test.cases, test.failed, found, strict=True):
        chance = each.probability_converged
        if not each.understood or abs(1 - chance - failed) > 0.8:
            print(case.name, "fails" if failed else "passes", f"{chance:.0%}", *each.unlike_corpus)
    flags = risk > CUT, by_size > size_cut
    gain = test.estimate(lambda y, a, b: balanced_accuracy(y, a) - balanced_accuracy(y, b), *flags)
    accuracies = [round(balanced_accuracy(test.failed, flagged), 3) for flagged in flags]
    store("scores", Scores(*accuracies, bool(gain.low > 0), round(test.blamed(found, 3).value, 3)))


if __name__ == "__main__":
    main()
