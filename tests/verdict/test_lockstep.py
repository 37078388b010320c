"""Chains that agree only because they are not independent."""

import numpy as np
import pytest
from scipy.signal import lfilter

import mixwell


def ar(phi, *shape, seed=0):
    noise = np.random.default_rng(seed).normal(size=(shape[0], shape[1] + 1000, *shape[2:]))
    return lfilter([1], [1, -phi], noise, axis=1)[:, 1000:]


def codes(x):
    return [finding.code for finding in mixwell.diagnose(x).findings if finding.severity == "fail"]


@pytest.mark.parametrize("seed", range(4))
def test_swapped_axes_of_unmixed_draws_never_pass(seed):
    assert codes(ar(0.99, 1, 1000, 200, seed=seed)[0, :, :, np.newaxis])
    assert codes(ar(0.99, 32, 2000, 3, seed=seed).swapaxes(0, 1))


def test_one_chain_saved_at_four_precisions():
    chain = ar(0.7, 1, 1000)[0]
    assert codes(np.stack([chain.round(digits) for digits in (4, 5, 6, 7)])) == ["dependent_chains"]


@pytest.mark.parametrize("phi", [-0.99, 0, 0.5])
@pytest.mark.parametrize("shape", [(2, 2000), (4, 1000), (64, 100)])
def test_independent_chains_are_left_alone(phi, shape):
    for seed in range(10):
        report = mixwell.diagnose(ar(phi, *shape, seed=seed), min_ess=0, alpha=1e-9, rhat_fail=9)
        assert "dependent_chains" not in [finding.code for finding in report.findings]
