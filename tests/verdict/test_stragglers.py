"""Which low ESS estimates the verdict puts down to chance."""

import numpy as np
import pytest

import mixwell
from support.chains import ar1


@pytest.fixture(scope="module")
def peers():
    """2,000 variables of one true ESS, and a limit that only the least estimate is under."""
    x = ar1(np.random.default_rng(0), 0.7, (4, 1000, 2000))
    ess = mixwell.ess_bulk(x)
    return x, int(ess.argmin()), np.sort(ess)


def ess_findings(x, **limits):
    findings = mixwell.diagnose(x, **limits).findings
    return [(f.code, f.severity, f.variables) for f in findings if "ess" in f.code]


def test_the_unluckiest_of_many_equal_variables_is_only_noted(peers):
    x, worst, ess = peers
    assert ess_findings(x, min_ess=ess[1]) == []
    assert any(f"x[{worst}]" in note for note in mixwell.diagnose(x, min_ess=ess[1]).notes)
    strictly = ess_findings(x, min_ess=ess[1], strict=True)
    assert strictly == [("ess_by_chance", "fail", (f"x[{worst}]",))]


def test_the_same_draws_fail_among_peers_that_mix_well(peers):
    x, worst, ess = peers
    fit = ar1(np.random.default_rng(1), 0, x.shape)
    fit[:, :, 7] = x[:, :, worst]
    assert ess_findings(fit, min_ess=ess[1]) == [("low_ess", "fail", ("x[7]",))]


def test_more_than_one_in_a_thousand_fail(peers):
    x, _, ess = peers
    ((code, _, names),) = ess_findings(x, min_ess=ess[3])
    assert (code, len(names)) == ("low_ess", 3)


def test_an_ess_far_under_the_limit_fails(peers):
    fit = peers[0].copy()
    fit[:, :, 7] = ar1(np.random.default_rng(2), 0.9, (4, 1000))
    assert ess_findings(fit, min_ess=350) == [("low_ess", "fail", ("x[7]",))]


def test_a_variable_that_is_truly_too_slow_fails_among_peers_that_are_nearly_so(peers):
    """A coefficient of 0.86 gives an ESS of 301, which the noise in 2,000 others' can reach."""
    fit, rng = peers[0].copy(), np.random.default_rng(3)
    slow = ar1(rng, 0.86, (4, 1000, 20))
    fit[:, :, 7] = slow[:, :, np.abs(mixwell.ess_bulk(slow) - 350).argmin()]
    assert [(code, names[0]) for code, _, names in ess_findings(fit)] == [("low_ess", "x[7]")]
