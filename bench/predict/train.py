"""Fit the shipped model to the training cases. Needs no Stan."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bench.predict.corpus import TRAINING, cases
from bench.predict.tables import Measured, failures
from mixwell.predict._model import Model
from mixwell.predict._probes import NoStartError, survey
from mixwell.predict._symptoms import Symptoms, symptoms

MODEL = Path(__file__).parents[2] / "src" / "mixwell" / "predict" / "model.json"
FAILURE_WEIGHT = 2.0  # false comfort costs more than a false alarm
CUT = 0.5  # a case with a greater risk counts as flagged
_PENALTY = 0.3


def measure() -> Iterator[Measured]:
    for case in cases(*TRAINING):
        density = case.density()
        try:
            found = symptoms(survey(density, density.tape.inputs))
        except NoStartError:
            continue
        yield Measured(case.name, case.digest(), density.tape.inputs, *np.round(found, 3))


def logistic(features: np.ndarray, failed: np.ndarray, least: float | None = 0) -> np.ndarray:
    """The intercept and the weights, which are at least `least`."""
    design, weight = np.c_[np.ones(len(failed)), features], np.where(failed, FAILURE_WEIGHT, 1)

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ w
        value = weight @ (np.logaddexp(0, odds) - failed * odds) + _PENALTY * w @ w / 2
        return value, design.T @ (weight * (expit(odds) - failed)) + _PENALTY * w

    bounds = [(None, None)] + [(least, None)] * features.shape[1]
    return minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x


def fit() -> Model:
    rows = {(row.case, row.digest): row for row in Measured.read()}
    labels = failures(cases(*TRAINING))
    known = {rows[key]: labels[c] for c in labels if (key := (c.name, c.digest())) in rows}
    features = np.array([[getattr(row, name) for name in Symptoms._fields] for row in known])
    intercept, *weights = logistic(features, np.array([*known.values()])).round(2).tolist()
    rate = round(float(np.mean([*labels.values()])), 2)
    most = max(row.parameters for row in known)
    return Model(intercept, dict(zip(Symptoms._fields, weights, strict=True)), rate, most)


def store(part: str, value: object) -> None:
    stored = json.loads(MODEL.read_text(encoding="utf-8")) | {part: asdict(value)}
    MODEL.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", action="store_true", help="first measure the symptoms anew")
    if parser.parse_args().measure:
        Measured.write(list(measure()))
    store("model", model := fit())
    print(model)


if __name__ == "__main__":
    main()
