"""The detection study measures what it claims to."""

import numpy as np
import pytest

import mixwell
from bench.detection import __main__ as command
from bench.detection import faults, healthy, judges, study, tables
from bench.detection.judges import Outcome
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


def is_named(x, **options):
    failures = [f for f in mixwell.diagnose(x, **options).findings if f.severity == "fail"]
    return any("x[0]" in finding.variables for finding in failures)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["shift 0.3 sd", "true ESS 300"])
def test_splicing_figures_gives_the_verdict_of_the_whole_fit(fault):
    make, twin, _ = faults.FAULTS[fault]
    rng = np.random.default_rng(0)
    fit = healthy.KINDS[twin](rng, 250)
    among, spliced, whole = judges.gather(fit), [], []
    for x in np.moveaxis(make(rng, 25), 2, 0):
        fit[:, :, 0] = x
        spliced.append(judges.judge(x, among).alarms["verdict"])
        whole.append(is_named(fit))
    assert spliced == whole
    assert 0 < sum(whole) < 25


@pytest.mark.slow
def test_a_share_of_alpha_gives_the_verdict_of_the_whole_fit_of_short_chains():
    rng = np.random.default_rng(0)
    fit, alone, whole = healthy.short_chains(rng, 50), [], []
    for x in np.moveaxis(healthy.short_chains(rng, 30, warmup=1), 2, 0):
        fit[:, :, 0] = x
        alone.append(judges.judge_short(x, 50).alarms["verdict"])
        whole.append(is_named(fit, superchains=healthy.SUPERCHAINS))
    assert alone == whole
    assert 0 < sum(whole) < 30


def test_the_usual_rule_is_held_to_the_worst_rate_of_the_verdict():
    # The verdict fails 2 in 10 of one kind, so 2 in 10 of each may lie above the limit.
    first = [Outcome({"verdict": i < 2}, i) for i in range(10)]
    second = [Outcome({"verdict": False}, i + 0.5) for i in range(10)]
    assert tables.held_limit([first]) == 7
    assert tables.held_limit([first, second]) == 7.5
    assert tables.held_limit([second]) == 9.5


def test_a_rate_has_its_wilson_interval():
    # With no alarm in n, the upper end is z² / (n + z²), which is 11.4% for n = 30.
    assert tables.rate([False] * 30) == "0 (0-12)"


def test_an_interrupted_study_resumes_to_the_same_table(tmp_path, capsys):
    path = tmp_path / "results.jsonl"
    arguments = ["--results", str(path), "--cases", "shape", "--sizes", "1", "--effort", "0.5"]
    command.main(arguments)
    whole, table = study.load(path), capsys.readouterr().out
    path.write_text(path.read_text()[:-20])
    command.main([*arguments, "--seconds", "0"])
    assert "1 of 2 batches are done" in capsys.readouterr().out
    command.main(arguments)
    assert (study.load(path), capsys.readouterr().out) == (whole, table)
