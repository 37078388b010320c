"""The logistic regression from symptoms to the probability of failing, and its scores."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import expit

from mixwell.predict._symptoms import Symptoms

MOST_RISK = 0.99


@dataclass(frozen=True)
class Scores:
    """How the model did on programs that were written after it was fixed.

    Attributes
    ----------
    balanced_accuracy : float
        The mean of the shares of failing and of passing cases that it got right.
    sizes_only_balanced_accuracy : float
        The same for a model that sees only the numbers of data and of parameters.
    beats_sizes_only : bool
        The 95% interval of the difference lies above zero.
    top_three_blame : float
        The share of failing cases in which a line marked beforehand as the weak spot was blamed.
    """

    balanced_accuracy: float
    sizes_only_balanced_accuracy: float
    beats_sizes_only: bool
    top_three_blame: float


@dataclass(frozen=True)
class Model:
    intercept: float
    weights: dict[str, float]  # by symptom, none negative
    failure_rate: float  # of the training cases
    most_parameters: int  # in any of them

    @property
    def base_risk(self) -> float:
        return float(expit(self.intercept))

    def added_risk(self, symptoms: Symptoms) -> dict[str, float]:
        """Share the risk beyond the base among the symptoms, as they share the log odds."""
        parts = np.array([self.weights[name] for name in symptoms._fields]) * symptoms
        added = min(expit(self.intercept + parts.sum()), MOST_RISK) - self.base_risk
        shares = added * parts / (parts.sum() or 1)
        return dict(zip(symptoms._fields, shares.tolist(), strict=True))


@cache
def shipped() -> tuple[Model, Scores]:
    stored = json.loads(files(__package__).joinpath("model.json").read_text(encoding="utf-8"))
    return Model(**stored["model"]), Scores(**stored["scores"])
