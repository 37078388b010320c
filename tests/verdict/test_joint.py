import sys

import numpy as np
import pytest

import mixwell
from mixwell._verdict import second_opinion as joint
from support.chains import ar1
from support.command import run
from support.scenarios import one_correlated_chain
from support.stan_files import write_fit


def failures(x, **limits):
    report = mixwell.diagnose(x, joint=True, threads=1, **limits)
    return {f.code: f.variables for f in report.findings if f.severity == "fail"}


@pytest.mark.slow
def test_the_command_fails_a_fit_in_which_only_one_chains_correlation_differs(tmp_path):
    write_fit(tmp_path, one_correlated_chain(np.random.default_rng(1), 0.9, (4, 1000, 2)))
    outcome = run("check", tmp_path, "--joint", "--format", "json")
    assert outcome.status == 1
    codes = [f["code"] for f in outcome.json()["findings"] if f["severity"] == "fail"]
    assert codes == ["unequal_correlation", "high_joint_rhat_inf", "high_rstar"]


@pytest.mark.slow
def test_the_pair_is_found_among_many_variables_and_a_healthy_fit_passes():
    rng = np.random.default_rng(2)
    x = one_correlated_chain(rng, 0.9, (4, 300, 40))
    assert failures(x)["high_joint_rhat_inf"] == ("x[0]", "x[1]")
    assert failures(ar1(rng, 0.3, (4, 400, 8))) == {}


def test_margins_that_differ_are_not_blamed_on_dependence():
    x = np.random.default_rng(3).normal(size=(4, 400, 2))
    x[0, :, 1] += 3
    found = failures(x)
    assert found["high_rstar"][0] == "x[1]"
    assert "high_joint_rhat_inf" not in found


def test_superchains_count_as_chains():
    x = one_correlated_chain(np.random.default_rng(4), 0.9, (4, 256, 2)).reshape(1024, 1, 2)
    assert mixwell.diagnose(x, superchains=4).ok
    assert "high_joint_rhat_inf" in failures(x, superchains=4)


def test_a_large_fit_is_sampled_and_the_report_says_so(monkeypatch):
    for name, value in {"MAX_VARIABLES": 2, "MAX_CHAINS": 3, "MAX_DRAWS": 300}.items():
        monkeypatch.setattr(joint, name, value)
    report = mixwell.diagnose(np.random.default_rng(5).normal(size=(5, 200, 4)), joint=True)
    assert report.ok
    assert "2 of 4 variables, a random 3 of 5 chains, one draw in 2" in report.notes[-1]


def test_the_sample_and_the_least_level_are_those_of_the_manual(monkeypatch):
    seen = []
    monkeypatch.setattr(joint, "rstar", lambda x, alpha, **_: seen.append((x.shape, alpha)))
    monkeypatch.setattr(joint, "dependence_test", lambda *_: None)
    for shape in [(33, 250, 1001), (32, 251, 1)]:
        x = np.random.default_rng(0).standard_normal(shape, np.float32)
        mixwell.diagnose(x, joint=True, alpha=1e-6)
    assert seen == [((32, 250, 1000), 1e-4), ((32, 126, 1), 1e-4)]


def test_odd_fits_get_a_verdict():
    rng = np.random.default_rng(6)
    assert failures(rng.normal(size=(1, 900, 2))) == {}
    assert "joint_undecided" in failures(rng.normal(size=(4, 15, 2)), min_ess=0)
    assert list(failures(np.ones((4, 100, 2)))) == ["all_constant"]


def test_without_scikit_learn_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(mixwell.MixwellError, match=r"\[ml\]"):
        failures(np.eye(4, 100))
