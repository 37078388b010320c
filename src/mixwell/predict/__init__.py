"""Advice from a Stan program's text, before it runs. No verdict on draws depends on it."""

from mixwell.predict._model import Scores
from mixwell.predict._prediction import Blame, Prediction, predict

__all__ = ["Blame", "Prediction", "Scores", "predict"]
