"""The detection study measures what it claims to."""

import numpy as np
import pytest
from scipy import stats

import mixwell
from bench.detection import __main__ as command
from bench.detection import rates
from bench.detection.real import problems, runs, study
from bench.detection.synthetic import faults, healthy, rules
from support.monte_carlo import assert_mean


@pytest.mark.parametrize("kind", healthy.KINDS)
def test_a_healthy_kind_is_stationary_with_an_ess_well_above_400(kind):
    x = healthy.KINDS[kind](np.random.default_rng(0), 300)
    # The variables are independent repeats, so their spread gives the true ESS.
    below = x < 0.5
    assert below.var() / below.mean(axis=(0, 1)).var() > 600
    assert_mean((1.0 * below[:, 0] - below[:, -1]).T, 0, precision=0.03)


@pytest.mark.parametrize("fault", faults.FAULTS)
def test_a_fault_has_the_shape_of_its_twin_and_a_plain_one_is_found(fault):
    make, twin, plain = faults.FAULTS[fault]
    rng = np.random.default_rng(0)
    x = make(rng, 3)
    assert x.shape[:3] == healthy.KINDS[twin](rng, 3).shape
    if plain:
        superchains = healthy.SUPERCHAINS if twin == healthy.SHORT else None
        assert not mixwell.diagnose(x[:, :, 0], superchains=superchains).ok


@pytest.mark.slow
@pytest.mark.parametrize("name", rules.RULES)
def test_the_fit_for_a_rule_raises_it(name):
    code, make, limits = rules.RULES[name]
    if limits.get("joint"):
        pytest.importorskip("sklearn")
    findings = mixwell.diagnose(make(np.random.default_rng(0)), **limits).findings
    assert code in [finding.code for finding in findings]


def test_a_rate_has_its_wilson_interval():
    # With no alarm in n, the upper end is z² / (n + z²), which is 11.4% for n = 30.
    assert rates.rate([False] * 30 + [None]) == "0 (0-12)"


def test_the_known_means_of_a_hierarchy_agree_with_weighted_draws_from_its_prior():
    rng, problem = np.random.default_rng(0), problems.schools(None)
    y, sigma = problem.data["y"], problem.data["sigma"]
    mu, tau = rng.normal(0, 5, (50_000, 1)), np.abs(5 * rng.standard_cauchy((50_000, 1)))
    weights = stats.norm.pdf(y, mu, np.hypot(tau, sigma)).prod(axis=1, keepdims=True)
    errors = np.hstack([mu - problem.means["mu"], tau - problem.means["tau"]]) * weights
    assert np.all(np.abs(errors.mean(axis=0)) < 4 * stats.sem(errors))


def test_the_known_means_of_abundance_agree_with_its_sampler(tmp_path):
    problem, folder = problems.abundance(None), tmp_path / "fit"
    runs.sample(problem, runs.Plan(400, 200, warmup=500), [folder], 0, tmp_path)
    draws = runs.load(folder).to_numpy()
    for column, name in enumerate(("rate", "chance")):
        assert_mean(draws[:, :, column] / problem.means[name], 1, precision=0.02)


@pytest.mark.slow
def test_a_gibbs_sampler_is_run_judged_and_rerun_as_advised(tmp_path):
    cases = ["probit, Gibbs", "slow pair, Gibbs"]
    outcomes = list(study.outcomes(cases, tmp_path, seed=0, effort=0.005, ask_peers=False))
    *sound, slow = outcomes
    assert [outcome.failures for outcome in sound] == [()] * 4
    assert (slow.next_step, slow.is_named) == ("run_longer", True)
    assert list(study.outcomes(cases, tmp_path, seed=0, effort=0.005, ask_peers=False)) == outcomes


def test_the_synthetic_study_prints_a_table(capsys):
    command.main(["synthetic", "--cases", "shape", "--sizes", "1", "--effort", "0.05"])
    assert "| shape \\* | 10 | 100 (72-100) |" in capsys.readouterr().out
