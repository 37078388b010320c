"""Fit the forest to labelled mutants, and turn it into the arrays that mixwell ships."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from bench.predict.bases import bases
from bench.predict.labels import Run
from mixwell.predict._features import Features, extract
from mixwell.predict._forest import Forest
from mixwell.predict._measures import SIZES
from mixwell.predict._model import Model
from mixwell.predict._outline import Source
from mixwell.predict._syntax import parse

FOLDS = 11
_FEWEST_BASES = 3


@dataclass(frozen=True)
class Example:
    run: Run
    features: Features
    failed: bool


def example(run: Run) -> Example:
    mutant = run.mutant
    if mutant.digest() != run.digest:
        raise SystemExit(f"{run.base} {run.edits}: changed since it was labelled; sample it again")
    return Example(run, extract(Source(parse(mutant.text), mutant.data())), bool(run.failed))


def _common_motifs(examples: Sequence[Example]) -> list[str]:
    """The motifs that too many base programs share for them just to identify one."""
    pairs = {(motif, each.run.base) for each in examples for motif in each.features.motifs}
    spread = Counter(motif for motif, _ in pairs)
    return sorted(motif for motif in spread if spread[motif] >= _FEWEST_BASES)


def fit(examples: Sequence[Example]) -> Model:
    """Most trees see only the measures, since motifs tempt a tree to memorise base programs."""
    measures = sorted({name for each in examples for name in each.features.readings})
    names = measures + _common_motifs(examples)
    return _grow(examples, names, [(len(measures), 200), (len(names), 100)])


def fit_sizes_only(examples: Sequence[Example]) -> Model:
    return _grow(examples, SIZES, [(len(SIZES), 100)])


def _grow(examples: Sequence[Example], names: Sequence[str], plan: list[tuple[int, int]]) -> Model:
    """Each item of `plan` is how many leading features some trees see, and how many trees."""
    matrix = np.array([each.features.vector(names) for each in examples])
    estimators = []
    for seed, (columns, trees) in enumerate(plan):
        forest = RandomForestClassifier(
            trees, min_samples_leaf=2, max_features=0.2, random_state=seed
        )
        estimators += forest.fit(
            matrix[:, :columns], [each.failed for each in examples]
        ).estimators_
    seen = frozenset(motif for each in examples for motif in each.features.motifs)
    high, largest = map(tuple, np.quantile(matrix, [0.75, 1], axis=0).tolist())
    return Model(as_arrays(estimators), tuple(names), seen, high, largest, novelty_limit=1.0)


def as_arrays(estimators: Sequence[DecisionTreeClassifier]) -> Forest:
    trees = [estimator.tree_ for estimator in estimators]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    exact = np.concatenate([tree.threshold for tree in trees])
    # Round down, so that single-precision features fall on the same side as in scikit-learn.
    threshold = exact.astype(np.float32)
    threshold = np.where(threshold > exact, np.nextafter(threshold, np.float32("-inf")), threshold)
    right = [
        np.where(t.feature < 0, 0, t.children_right + root)
        for t, root in zip(trees, roots, strict=True)
    ]
    return Forest(
        roots.astype(np.int32),
        np.concatenate([np.maximum(tree.feature, -1) for tree in trees]).astype(np.int16),
        threshold,
        np.concatenate(right).astype(np.int32),
        np.concatenate([tree.value[:, 0, 1] for tree in trees]).astype(np.float32),
    )


def folds(examples: Sequence[Example]) -> Iterator[tuple[list[Example], list[int]]]:
    """Yield training examples and held-out indices. A base program is never on both sides."""
    fold = {name: index % FOLDS for index, name in enumerate(bases())}
    for held in range(FOLDS):
        training = [each for each in examples if fold[each.run.base] != held]
        yield training, [i for i, each in enumerate(examples) if fold[each.run.base] == held]
