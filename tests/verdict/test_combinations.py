"""Faults that no single variable shows."""

import numpy as np
import pytest

import mixwell
from support.chains import ar1
from support.scenarios import one_correlated_chain


def slow_difference(rng, others=0):
    fast, slow = ar1(rng, 0.5, (4, 1000)), 0.05 * ar1(rng, 0.999, (4, 1000))
    return np.dstack([fast + slow, fast - slow, rng.normal(size=(4, 1000, others))])


def many_small_shifts(rng, variables=100):
    x = ar1(rng, 0.5, (4, 1000, variables))
    x[0] += 0.1 * rng.choice([-1, 1], variables)
    return x


def first_findings(make, fits=20):
    reports = [mixwell.diagnose(make(np.random.default_rng(seed))) for seed in range(fits)]
    assert sum(report.ok for report in reports) <= 1
    return [report.findings[0] for report in reports if not report.ok]


@pytest.mark.parametrize("others", [0, 20, pytest.param(300, marks=pytest.mark.slow)])
def test_a_slow_difference_fails_and_its_variables_are_named(others):
    found = first_findings(lambda rng: slow_difference(rng, others), 10)
    named = [f.code == "slow_combination" and set(f.variables) == {"x[0]", "x[1]"} for f in found]
    assert sum(named) >= 9
    assert " minus " in found[0].message


@pytest.mark.parametrize("variables", [100, pytest.param(300, marks=pytest.mark.slow)])
def test_small_shifts_in_many_variables_fail(variables):
    found = first_findings(lambda rng: many_small_shifts(rng, variables), 10)
    assert sum(finding.code == "slow_combination" for finding in found) >= 8


@pytest.mark.parametrize("variables", [2, 100])
def test_a_chain_that_differs_only_in_correlation_fails_and_is_named(variables):
    found = first_findings(
        lambda rng: one_correlated_chain(rng, 0.9, (4, 1000, variables), 0.5), 10
    )
    wanted = ("unequal_correlation", {"x[0]", "x[1]"}, (4,))
    assert sum((f.code, set(f.variables), f.chains) == wanted for f in found) >= 9


def test_exact_and_rounded_dependence_between_variables_is_no_fault():
    a, b = np.moveaxis(ar1(np.random.default_rng(0), 0.5, (4, 1000, 2)), 2, 0)
    drift = 1e-12 * np.random.default_rng(1).normal(size=a.shape).cumsum(axis=1)
    fit = {"a": a, "b": b, "sum": a + b + drift, "copy": a, "rounded": b.round(3), "square": a**2}
    assert mixwell.diagnose(fit).findings == ()


@pytest.mark.parametrize(("walkers", "phi"), [(4, 0.9), (32, 0.98), (200, 0.6)])
def test_a_flattened_ensemble_never_passes(walkers, phi):
    flat = ar1(np.random.default_rng(0), phi, (walkers, 500, 3)).swapaxes(0, 1).reshape(1, -1, 3)
    finding = mixwell.diagnose(flat).findings[0]
    assert (finding.code, finding.severity) == ("interleaved_chains", "fail")
    assert f"{walkers} walkers" in finding.message


@pytest.mark.parametrize("phi", [-0.9, 0, 0.9])
def test_a_true_single_chain_is_not_taken_for_an_ensemble(phi):
    rng = np.random.default_rng(1)
    for x in [
        ar1(rng, phi, (1, 2000, 2)),
        rng.standard_cauchy((1, 2000)),
        rng.random((1, 2000)) < 0.002,
    ]:
        assert "interleaved_chains" not in [f.code for f in mixwell.diagnose(x).findings]
