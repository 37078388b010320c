"""The corpus in bench/predict, and that the shipped model is the one that it gives."""

import numpy as np
import pytest

from bench.predict import score, train
from bench.predict.corpus import TEST, TRAINING, cases
from bench.predict.tables import Measured, Run
from mixwell.predict._model import shipped


def test_every_label_belongs_to_the_present_program_and_data():
    labelled = {(run.case, run.digest) for run in Run.read()}
    assert labelled == {(case.name, case.digest()) for case in cases(*TRAINING, *TEST)}


def test_the_model_follows_from_the_tables_of_training_cases_alone():
    assert {row.case for row in Measured.read()} <= {case.name for case in cases(*TRAINING)}
    model, fitted = shipped()[0], train.fit()
    assert fitted.weights == pytest.approx(model.weights, abs=0.011)
    assert fitted.intercept == pytest.approx(model.intercept, abs=0.011)


def test_the_metrics_match_a_case_worked_by_hand():
    failed, risk = np.array([True, True, False, False, False]), np.array([0.9, 0.3, 0.6, 0.3, 0.1])
    assert score.auc(failed, risk) == pytest.approx((3 + 1.5) / 6)
    assert score.balanced_accuracy(failed, risk > 0.5) == pytest.approx((1 / 2 + 2 / 3) / 2)
