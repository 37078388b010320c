import numpy as np
import pytest

from mixwell.interop import assert_converged


@pytest.fixture
def fit():
    rng = np.random.default_rng(1)
    apart = rng.normal(size=(4, 1000)) + np.array([[0], [0], [0], [2]])
    return {"good": rng.normal(size=(4, 1000)), "apart": apart}


def test_a_failure_names_the_variable_and_what_to_try(fit):
    with pytest.raises(AssertionError, match=r"(?s)FAIL.*disagree.*apart.*Try:"):
        assert_converged(fit)


def test_options_reach_the_verdict(fit):
    assert assert_converged(fit, variables="good").summary.names == ("good",)
    with pytest.raises(AssertionError, match="ESS is below 10000"):
        assert_converged(fit, variables="good", min_ess=10_000)


def test_a_warning_fails_only_when_strict(fit):
    assert assert_converged(fit["good"][:2]).findings[0].code == "few_chains"
    with pytest.raises(AssertionError, match="Only 2 chains"):
        assert_converged(fit["good"][:2], strict=True)
