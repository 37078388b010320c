"""False alarms and power of the default verdict. bench/detection runs the long version."""

import numpy as np
import pytest

import mixwell
from support.chains import ar1
from support.faults import PLAIN_FAULTS, SHAPE_FAULTS

FAULTS = PLAIN_FAULTS | SHAPE_FAULTS


@pytest.mark.slow
@pytest.mark.parametrize("phi", [0, 0.5])
@pytest.mark.parametrize(("variables", "fits"), [(1, 500), (100, 100)])
def test_at_most_one_healthy_fit_in_twenty_fails(phi, variables, fits):
    rng = np.random.default_rng(0)
    failed = [not mixwell.diagnose(ar1(rng, phi, (4, 1000, variables))).ok for _ in range(fits)]
    assert np.mean(failed) <= 0.05


@pytest.mark.slow
def test_a_large_healthy_fit_passes_where_the_usual_rule_fails_it():
    report = mixwell.diagnose(ar1(np.random.default_rng(0), 0.5, (4, 1000, 10_000)))
    (finding,) = report.findings
    exceeding = np.sum(report.summary["rhat"] > 1.01)
    expected = float(finding.message.split("about ")[1].split()[0])
    assert (report.ok, finding.code, len(finding.variables)) == (True, "rhat_by_chance", exceeding)
    assert abs(exceeding - expected) < 4 * np.sqrt(expected)


def test_many_rare_events_raise_no_alarm():
    rng = np.random.default_rng(0)
    fits = [rng.random((32, 125, 200)) < 0.001 for _ in range(20)]
    codes = [finding.code for x in fits for finding in mixwell.diagnose(x).findings]
    assert codes.count("high_rhat") + codes.count("high_rhat_inf") <= 1


def detection_rate(fault, phi, chains, draws, fits=60):
    rng = np.random.default_rng(1)
    x, found = ar1(rng, phi, (chains, draws, 100)), 0
    for _ in range(fits):
        x[:, :, 42] = FAULTS[fault](ar1(rng, phi, (chains, draws)))
        failures = [f for f in mixwell.diagnose(x).findings if f.severity == "fail"]
        found += any("x[42]" in finding.variables for finding in failures)
    return found / fits


@pytest.mark.slow
@pytest.mark.parametrize("phi", [0, 0.5])
@pytest.mark.parametrize("fault", FAULTS)
def test_one_faulty_variable_among_a_hundred_is_named(fault, phi):
    assert detection_rate(fault, phi, 4, 1000) >= 0.95


@pytest.mark.parametrize("fault", SHAPE_FAULTS)
def test_shape_faults_are_found_in_two_short_chains(fault):
    assert detection_rate(fault, 0, 2, 500) >= 0.95
