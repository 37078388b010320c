"""The scikit-learn models behind R*."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._base.arguments import one_of, whole_number
from mixwell._base.extras import require
from mixwell._base.types import Block, FloatArray

Trainer: TypeAlias = Callable[[NDArray[np.float32], NDArray[np.intp]], Any]
"""Takes the draws and their labels, and returns a fitted model."""


def trainers(classifier: str, trees: int | None, rng: np.random.Generator) -> list[Trainer]:
    """List how to fit the models whose votes are to be averaged.

    A forest comes tree by tree, so that only the trees being grown take up memory.
    """
    is_forest = one_of(classifier, "classifier", ("forest", "boosted")) == "forest"
    count = (100 if is_forest else 50) if trees is None else whole_number(trees, "trees", 1, 10**5)
    ensemble = require("sklearn.ensemble", "ml", "R*")
    if is_forest:
        return [partial(_forest_tree, seed) for seed in rng.integers(2**32, size=count).tolist()]
    settings = {"learning_rate": 0.1, "max_leaf_nodes": 4, "min_samples_leaf": 10, "subsample": 0.5}
    seed = int(rng.integers(2**32))
    model = ensemble.GradientBoostingClassifier(n_estimators=count, random_state=seed, **settings)
    return [model.fit]


def _forest_tree(seed: int, draws: NDArray[np.float32], labels: NDArray[np.intp]) -> Any:
    """Grow the tree of a one-tree `RandomForestClassifier`, which itself warns when threaded."""
    from sklearn.tree import DecisionTreeClassifier

    state, count = np.random.RandomState(seed).randint(2**31 - 1), len(labels)
    resampled = np.random.RandomState(state).randint(count, size=count, dtype=np.int32)
    tree = DecisionTreeClassifier(max_features="sqrt", random_state=state)
    return tree.fit(draws, labels, sample_weight=np.bincount(resampled, minlength=count))


def predict(
    models: list[Trainer], training: Block, held_out: Block, threads: int
) -> tuple[FloatArray, FloatArray]:
    """Give the label probabilities (true chain, held-out draw, label) and each variable's gain."""
    classes, length, variables = training.shape
    known, unknown = (
        part.reshape(-1, variables).astype(np.float32) for part in (training, held_out)
    )
    labels = np.repeat(np.arange(classes), length)

    def votes_of(train: Trainer) -> tuple[FloatArray, FloatArray]:
        fitted = train(known, labels)
        return fitted.predict_proba(unknown), fitted.feature_importances_

    votes, gains = np.zeros((len(unknown), classes)), np.zeros(variables)
    # scikit-learn swaps the warning filters as it works, and threads can leave them swapped.
    with warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
        for some_votes, some_gains in pool.map(votes_of, models):
            votes += some_votes
            gains += some_gains
    return votes.reshape(classes, -1, classes) / len(models), gains / len(models)
