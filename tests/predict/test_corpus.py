from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score

from bench.predict import evaluate, labels, learn, switchboard
from bench.predict.bases import bases
from bench.predict.mutants import Mutant
from mixwell.predict._model import shipped
from mixwell.predict._syntax import parse

RUNS = labels.read()
LABELLED = [run for run in RUNS if not run.repeat and run.failed is not None]


def test_the_table_holds_enough_distinct_mutants_of_every_base():
    assert len({(run.base, run.edits) for run in LABELLED if run.edits}) >= 1500
    assert {run.base for run in LABELLED} == set(bases())
    assert len(bases()) >= 30


@pytest.mark.slow
def test_the_recipe_still_makes_the_programs_and_data_that_were_labelled():
    assert [run for run in RUNS[::5] if run.mutant.digest() != run.digest] == []
    with pytest.raises(SystemExit, match="changed since it was labelled"):
        learn.example(replace(RUNS[0], seed=1))


@pytest.mark.slow
def test_the_shipped_model_was_trained_on_this_table_with_these_features():
    model, _ = shipped()
    failed = np.mean([run.failed for run in LABELLED])
    assert model.forest.base_risk == pytest.approx(failed, abs=0.003)
    examples = [learn.example(run) for run in LABELLED[::11]]
    assert all(each.features.motifs.keys() <= model.seen for each in examples)
    assert all(each.features.readings.keys() <= set(model.names) for each in examples)
    risk = np.array([model.risk(each.features)[0] for each in examples])
    assert roc_auc_score([each.failed for each in examples], risk) > 0.95


@pytest.mark.parametrize(
    ("change", "failed"),
    [
        ({}, False),
        ({"divergences": 1}, True),
        ({"rhat": 1.06}, True),
        ({"ess_tail": 399}, True),
        ({"rhat": np.nan}, True),
        ({"outcome": "timeout"}, None),
        ({"outcome": "timeout", "rhat": 1.3}, True),
        ({"outcome": "timeout", "divergences": 1}, True),
    ],
)
def test_the_label_follows_from_the_stored_figures(change, failed):
    good = labels.Run("line", "", 0, "", 0, "finished", 0.1, 0, 0, 1.05, 400, 400, "pass")
    assert replace(good, **change).failed is failed


def test_centring_rewrites_the_declaration_and_the_prior():
    mutant = Mutant.named("hospitals", "centring:risk no_prior:tau", 0)
    lines = mutant.text.splitlines()
    assert [lines[number - 1].strip() for number in sorted(mutant.changed_lines())] == [
        "real<lower=0> tau;",
        "vector[J] risk;",
        "risk ~ normal(mu, tau);",
    ]
    assert "tau ~" not in mutant.text
    assert switchboard.outputs(mutant) == {"mu", "tau", "risk"}


def test_a_switchboard_reads_exactly_the_data_that_a_mutant_supplies():
    for run in LABELLED[::97]:
        (block,) = parse(switchboard.program(run.mutant.base)).all("data")
        declared = {item.all("declared")[0].words[0] for item in block.children}
        assert declared == switchboard.settings(run.mutant).keys()


def test_each_fold_holds_out_whole_bases_and_each_example_once():
    examples = [learn.Example(run, None, run.failed) for run in LABELLED]
    held_out = []
    for training, held in learn.folds(examples):
        assert {each.run.base for each in training}.isdisjoint(LABELLED[i].base for i in held)
        held_out += held
    assert sorted(held_out) == list(range(len(examples)))


def test_base_risk_and_contributions_add_up_to_scikit_learns_probability():
    rng = np.random.default_rng(0)
    # Neighbouring floats, whose midpoints single precision cannot hold.
    x = (1 + rng.integers(8, size=(300, 5)) * 2.0**-22 * 1.5).astype(np.float32)
    classifier = RandomForestClassifier(20, min_samples_leaf=3, random_state=0)
    classifier.fit(x[:200], x[:200, 0] + 1e-6 * rng.normal(size=200) > x[:200, 1])
    forest = learn.as_arrays(classifier.estimators_)
    ours = [forest.base_risk + forest.contributions(row).sum() for row in x]
    np.testing.assert_allclose(ours, classifier.predict_proba(x)[:, 1], atol=1e-6)


def test_scores_match_scikit_learn_and_a_count_by_hand():
    rng = np.random.default_rng(0)
    risk = rng.integers(11, size=200) / 10
    failed = rng.uniform(size=200) < risk**2
    expected = balanced_accuracy_score(failed, risk > 0.4)
    assert evaluate.balanced_accuracy(failed, risk > 0.4) == pytest.approx(expected)
    assert evaluate.auc(failed, risk) == pytest.approx(roc_auc_score(failed, risk))
    assert evaluate.brier(failed, risk) == pytest.approx(brier_score_loss(failed, risk))
    # Of the ten ways to pick three of five lines, one misses both changed lines.
    assert evaluate.chance_of_hit(5, 2, 3) == pytest.approx(0.9)
