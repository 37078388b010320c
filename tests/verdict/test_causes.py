"""A failure comes with its cause, and with advice that works."""

import re
from pathlib import Path

import numpy as np
import pytest

import mixwell
from mixwell import Draws, Provenance
from mixwell._verdict.codes import CODES
from support.chains import ar1

DATA = Path(__file__).parent / "data"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("fit", "code", "variable"),
    [
        ("label_switching", "label_switching", "mu[1]"),
        ("ridge", "ridge", "alpha"),
        ("separation", "runaway", "beta[2]"),
        ("wall", "divergences", "x"),
    ],
)
def test_the_cause_of_a_real_failure_comes_first_with_its_symptoms_under_it(fit, code, variable):
    report = mixwell.diagnose(DATA / f"{fit}.npz")
    first, *others = report.findings
    assert (first.code, report.next_step, report.suggested_draws) == (code, "change_model", None)
    assert variable in first.variables[:2]
    for symptom in (finding for finding in others if CODES[finding.code].is_symptom):
        assert symptom.cause == code
        assert f"Hence {symptom.code}" in str(report)


def test_the_neck_of_a_funnel_is_named_with_its_region():
    draws = mixwell.read(mixwell.example("eight_schools_centered"))
    cause, finding, *_ = mixwell.diagnose(draws).findings
    assert (cause.code, cause.variables[:2], finding.cause) == (
        "funnel",
        ("tau", "theta[1]"),
        "funnel",
    )
    edge = float(re.search(r"tau is (\S+) or less", finding.message)[1])
    assert np.mean(draws["tau"][draws.stats["divergent"]] <= edge) == pytest.approx(0.75, abs=0.03)
    assert finding.variables == ("tau",)


@pytest.mark.parametrize(
    ("source", "step", "advice"),
    [
        (Provenance(sampler="stan", target_accept=0.8), "retune", "adapt_delta from 0.8 to 0.995"),
        (Provenance(sampler="pymc"), "retune", "Raise target_accept to 0.995"),
        (Provenance(sampler="numpyro"), "retune", "target_accept_prob"),
        (Provenance(sampler="stan", target_accept=0.99), "retune", "from 0.99 to 0.999"),
        (Provenance(sampler="stan", target_accept=0.999), "change_model", "Reparameterise"),
    ],
)
def test_scattered_divergences_get_advice_in_the_samplers_words(rng, source, step, advice):
    stats = {"divergent": rng.random((4, 1000)) < 0.005}
    report = mixwell.diagnose(Draws(rng.normal(size=(4, 1000, 9)), stats=stats, provenance=source))
    assert (report.next_step, report.findings[0].variables) == (step, ())
    assert advice in report.findings[0].advice


def trial_run(values, **stats):
    source = Provenance(sampler="stan", target_accept=0.8, warmup_length=150)
    stats["divergent"] = np.zeros(values.shape[:2], bool)
    return mixwell.diagnose(Draws(values, stats=stats, provenance=source))


@pytest.mark.parametrize(("phi", "target"), [(0.6, None), (0.99, 0.995)])
def test_a_trial_run_that_hardly_moved_is_told_to_take_smaller_steps(rng, phi, target):
    assert trial_run(ar1(rng, phi, (4, 150, 2))).suggested_settings.get("adapt_delta") == target


@pytest.mark.parametrize(("across", "cause"), [(0.01, "ridge"), (0.08, "short_warmup")])
def test_only_a_sharp_ridge_comes_before_a_short_warmup(rng, across, cause):
    along = ar1(rng, 0.99, (4, 300, 1))
    steps = np.repeat([[0.1], [0.1], [0.1], [0.02]], 300, axis=1)
    values = along * [1, -1] + across * rng.normal(size=(4, 300, 2))
    assert trial_run(values, step_size=steps).findings[0].code == cause


def test_a_vast_runaway_comes_before_a_short_warmup(rng):
    steps = np.repeat([[0.1], [0.1], [0.1], [0.02]], 300, axis=1)
    values = np.exp(25 + 4 * ar1(rng, 0.99, (4, 300, 1)))
    assert trial_run(values, step_size=steps).findings[0].code == "runaway"


def test_separate_modes_are_listed_with_their_chains_and_density(rng):
    mode = np.array([0, 1, 0, 0, 1, 0])[:, None]
    fit = {"lp__": -3 * mode + ar1(rng, 0.3, (6, 500)), "a": 9 * mode + ar1(rng, 0.3, (6, 500))}
    finding = mixwell.diagnose(fit).findings[0]
    assert (finding.code, finding.variables, finding.chains) == ("separate_modes", ("a",), (2, 5))
    assert re.search(r"in chains 2, 5 \(log density -[23]\.", finding.message)


@pytest.mark.parametrize("change", [lambda z: z + 1.5, lambda z: 3 * z, lambda z: z.clip(None, 1)])
def test_the_odd_chain_is_named_and_not_to_be_dropped(rng, change):
    x = ar1(rng, 0.3, (8, 1000, 4))
    x[5] = change(x[5])
    report = mixwell.diagnose(x)
    assert report.findings[0].chains == (6,)
    assert "Do not just drop" in report.findings[0].advice


def test_a_slow_variable_and_functions_of_it_are_no_ridge(rng):
    slow = ar1(rng, 0.97, (4, 1000))
    report = mixwell.diagnose({"a": slow, "b": np.exp(slow), "c": (1e12 * slow).round(-7)})
    assert all(CODES[finding.code].is_symptom for finding in report.findings)
    assert report.next_step == "run_longer"


def test_a_tiny_ess_is_told_to_run_longer_with_a_caveat(rng):
    for _ in range(5):
        report = mixwell.diagnose(ar1(rng, 0.999, (4, 1000)))
        assert report.next_step == "run_longer"
        assert "only a rough guide" in report.findings[0].advice


@pytest.mark.parametrize(
    ("phi", "shape"), [(0.6, (4, 100, 10)), (0.9, (4, 500, 3)), (0.9, (32, 40, 3))]
)
def test_the_suggested_draws_pass(rng, phi, shape):
    passed = 0
    for _ in range(10):
        report = mixwell.diagnose(ar1(rng, phi, shape))
        assert report.next_step == "run_longer"
        passed += mixwell.diagnose(ar1(rng, phi, (shape[0], report.suggested_draws, shape[2]))).ok
    assert passed >= 9


def test_trees_that_are_cut_short_are_retuned(rng):
    source = Provenance(sampler="nutpie", max_tree_depth=4)
    stats = {"tree_depth": np.full((4, 1000), 4)}
    report = mixwell.diagnose(Draws(ar1(rng, 0.95, (4, 1000)), stats=stats, provenance=source))
    assert report.next_step == "retune"
    assert "maxdepth from 4 to 10" in report.findings[0].advice


def test_many_short_stationary_chains_are_not_said_to_disagree(rng):
    x = ar1(rng, 0.7, (128, 100, 10))
    assert mixwell.diagnose(x).findings == ()
    assert mixwell.diagnose(x, strict=True).findings[0].code == "short_chains"
    finding = mixwell.diagnose(ar1(rng, 0.9, (128, 20, 10))).findings[0]
    assert (finding.code, "--superchains" in finding.advice) == ("short_chains", True)
    x[:8] += 2
    assert mixwell.diagnose(x).findings[0].code == "high_rhat"


def test_nobody_is_told_to_drop_a_mode(rng):
    jumps, is_far = rng.random((1000, 60, 4)), [rng.random((60, 4)) < 0.03]
    for jump in jumps[1:]:
        is_far.append(np.where(is_far[-1], jump > 0.02, jump < 0.02 * 0.03 / 0.97))
    fits = rng.normal(size=(60, 4, 1000)) + 6 * np.moveaxis(is_far, 0, 2)
    # A mode that is seen only at the start of a chain cannot be told from a start: 1 fit in 60.
    assert sum(mixwell.diagnose(x).suggested_burnin is not None for x in fits) <= 4


def test_the_manual_gives_a_remedy_for_every_code():
    rows = [
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in (Path(__file__).parents[2] / "docs/check.md").read_text("utf-8").splitlines()
        if line.startswith("| `")
    ]
    for code, meaning in CODES.items():
        (row,) = [row for row in rows if f"`{code}`" in row[0]]
        assert len(row) == 3 or row[1] == meaning.severity
        assert row[-1]


@pytest.mark.parametrize(("target", "step"), [(0.4, "retune"), (0.8, "run_longer")])
def test_a_low_ess_is_first_put_down_to_a_lowered_target(target, step):
    x = np.random.default_rng(0).normal(size=(4, 60)).repeat(10, axis=1)
    source = mixwell.Provenance(sampler="stan", target_accept=target)
    report = mixwell.diagnose(mixwell.Draws(x, provenance=source))
    assert report.next_step == step
    assert ("adapt_delta from 0.4 to 0.8" in report.findings[0].advice) == (step == "retune")
