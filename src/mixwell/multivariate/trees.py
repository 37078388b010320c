"""The scikit-learn models behind R*."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from mixwell.arguments import one_of, whole_number
from mixwell.extras import require
from mixwell.store import Block, FloatArray


def untrained(classifier: str, trees: int | None, rng: np.random.Generator) -> list[Any]:
    """List models whose votes are to be averaged.

    A forest comes tree by tree, so that only the trees being grown take up memory.
    """
    is_forest = one_of(classifier, "classifier", ("forest", "boosted")) == "forest"
    count = (100 if is_forest else 50) if trees is None else whole_number(trees, "trees", 1, 10**5)
    ensemble = require("sklearn.ensemble", "ml", "R*")
    if is_forest:
        seeds = rng.integers(2**32, size=count).tolist()
        return [
            ensemble.RandomForestClassifier(n_estimators=1, max_features="sqrt", random_state=seed)
            for seed in seeds
        ]
    settings = {"learning_rate": 0.1, "max_leaf_nodes": 4, "min_samples_leaf": 10, "subsample": 0.5}
    seed = int(rng.integers(2**32))
    return [ensemble.GradientBoostingClassifier(n_estimators=count, random_state=seed, **settings)]


def predict(
    models: list[Any], training: Block, held_out: Block, threads: int
) -> tuple[FloatArray, FloatArray]:
    """Give the label probabilities (true chain, held-out draw, label) and each variable's gain."""
    classes, length, variables = training.shape
    known, unknown = (
        part.reshape(-1, variables).astype(np.float32) for part in (training, held_out)
    )
    labels, clone = np.repeat(np.arange(classes), length), require("sklearn", "ml", "R*").clone

    def votes_of(model: Any) -> tuple[FloatArray, FloatArray]:
        fitted = clone(model).fit(known, labels)
        return fitted.predict_proba(unknown), fitted.feature_importances_

    votes, gains = np.zeros((len(unknown), classes)), np.zeros(variables)
    with ThreadPoolExecutor(threads) as pool:
        for some_votes, some_gains in pool.map(votes_of, models):
            votes += some_votes
            gains += some_gains
    return votes.reshape(classes, -1, classes) / len(models), gains / len(models)
