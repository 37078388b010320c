"""False alarms and power of the default verdict. bench/detection runs the long version."""

import numpy as np
import pytest
from scipy import stats

import mixwell
from support.chains import ar1
from support.faults import PLAIN_FAULTS, SHAPE_FAULTS

FAULTS = PLAIN_FAULTS | SHAPE_FAULTS


@pytest.mark.slow
@pytest.mark.parametrize("phi", [0, 0.5])
@pytest.mark.parametrize(("variables", "fits"), [(1, 500), (100, 100)])
def test_at_most_one_healthy_fit_in_a_hundred_fails(phi, variables, fits):
    rng = np.random.default_rng(0)
    failed = [not mixwell.diagnose(ar1(rng, phi, (4, 1000, variables))).ok for _ in range(fits)]
    assert sum(failed) <= stats.binom.isf(0.01, fits, 0.01)


@pytest.mark.slow
def test_a_large_healthy_fit_passes_where_the_usual_rule_fails_it():
    report = mixwell.diagnose(ar1(np.random.default_rng(0), 0.5, (4, 1000, 10_000)))
    (note,) = report.notes
    exceeding = np.sum(report.summary["rhat"] > 1.01)
    expected = float(note.split("about ")[1].split()[0])
    assert report.findings == ()
    assert f"in {exceeding} variables" in note
    assert abs(exceeding - expected) < 4 * np.sqrt(expected)


def test_many_rare_events_raise_no_alarm():
    rng = np.random.default_rng(0)
    fits = [rng.random((32, 125, 200)) < 0.001 for _ in range(20)]
    codes = [finding.code for x in fits for finding in mixwell.diagnose(x).findings]
    assert codes.count("high_rhat") + codes.count("high_rhat_inf") <= 1


def detection_rate(fault, phi, chains, draws, fits=60, severities=("fail",), **limits):
    rng = np.random.default_rng(1)
    x, found = ar1(rng, phi, (chains, draws, 100)), 0
    for _ in range(fits):
        x[:, :, 42] = FAULTS[fault](ar1(rng, phi, (chains, draws)))
        failures = [f for f in mixwell.diagnose(x, **limits).findings if f.severity in severities]
        found += any("x[42]" in finding.variables for finding in failures)
    return found / fits


@pytest.mark.slow
@pytest.mark.parametrize("phi", [0, 0.5])
@pytest.mark.parametrize("fault", FAULTS)
def test_one_faulty_variable_among_a_hundred_is_named(fault, phi):
    assert detection_rate(fault, phi, 4, 1000) >= 0.95


@pytest.mark.parametrize("fault", SHAPE_FAULTS)
def test_shape_faults_are_found_in_two_short_chains(fault):
    """A level of 1% cannot fail these as often as one of 3% would, so the rest must warn."""
    assert detection_rate(fault, 0, 2, 500, alpha=0.03) >= 0.95
    assert detection_rate(fault, 0, 2, 500, severities=("fail", "warn")) >= 0.95
