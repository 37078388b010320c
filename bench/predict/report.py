"""The tables of docs/predict.md."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from bench.predict.bases import bases
from bench.predict.evaluate import HeldOut, auc, balanced_accuracy, brier
from bench.predict.labels import Run


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def labels(runs: Sequence[Run]) -> str:
    first = {run.seed: run for run in runs if not run.repeat}
    known = [run for run in first.values() if run.failed is not None]
    judged = [run.failed == (run.verdict == "fail") for run in known if run.verdict]
    pairs = [(run.failed, first[run.seed].failed) for run in runs if run.repeat]
    agree = [a == b for a, b in pairs if None not in (a, b)]
    rows = [
        ("runs", dict(Counter(run.outcome for run in first.values()))),
        ("labelled, of which mutants", f"{len(known)}, {sum(bool(run.edits) for run in known)}"),
        ("failed", f"{np.mean([run.failed for run in known]):.1%}"),
        ("label equals the verdict", f"{sum(judged)} of {len(judged)}"),
        ("label repeats with another seed", f"{sum(agree)} of {len(agree)}"),
    ]
    return _table(["Labels", ""], rows)


def accuracy(held: HeldOut) -> str:
    models = {"Forest": held.risk, "Sizes only": held.sizes_only, "Majority class": held.majority}
    rows = [
        [name, f"{held.score(balanced_accuracy, held.flagged(risk)):.1%}"]
        + [f"{held.score(metric, risk):.3f}" for metric in (auc, brier)]
        for name, risk in models.items()
    ]
    table = _table(["Model", "Balanced accuracy", "AUC", "Brier score"], rows)
    return f"{table}\nGain over sizes only: {held.gain_over_sizes():.1%}\n"


def subsets(held: HeldOut, set_aside: Sequence[str]) -> str:
    names = np.array([each.run.base for each in held.examples])
    family = np.array([bases()[name].family for name in names])
    masks = {name: family == name for name in np.unique(family)}
    masks["set aside while choosing features"] = np.isin(names, set_aside)
    rows = [
        (
            name,
            len(set(names[mask])),
            f"{held.failed[mask].mean():.0%}",
            f"{held.score(balanced_accuracy, held.flagged(held.risk), mask):.1%}",
            f"{held.score(auc, held.risk, mask):.3f}",
        )
        for name, mask in masks.items()
    ]
    return _table(["Base programs", "Count", "Failed", "Balanced accuracy", "AUC"], rows)


def calibration(held: HeldOut) -> str:
    predicted = 1 - held.risk
    band = np.digitize(predicted, [0.2, 0.4, 0.6, 0.8])
    rows = [
        (
            f"{low}% to {high}%",
            np.sum(band == index),
            f"{predicted[band == index].mean():.0%}",
            f"{held.mean(~held.failed, band == index):.0%}",
        )
        for index, (low, high) in enumerate(pairwise(range(0, 101, 20)))
    ]
    return _table(["Probability of converging", "Programs", "Mean", "Converged"], rows)


def blame(held: HeldOut) -> str:
    rows = []
    for name, top in (("First", 1), ("Among the top three", 3)):
        eligible, *shares = held.blame(top)
        rows.append([name, *(f"{held.mean(share, eligible):.1%}" for share in shares)])
    return _table([f"A changed line, in {eligible.sum()} failures, is", "Forest", "Chance"], rows)
