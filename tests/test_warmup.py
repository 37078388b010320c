"""Warm-up estimates against a plain twin and theory."""

import numpy as np
import pytest

from mixwell import warmup
from support import twins
from support.chains import ar1
from support.reference import core_cases


def plain_mser(chain, size):
    means = chain[: len(chain) // size * size].reshape(-1, size).mean(axis=1)
    errors = [means[cut:].var() / (len(means) - cut) for cut in range(len(means) // 2 + 1)]
    return size * np.argmin(errors)


@pytest.mark.parametrize(
    ("case", "cuts"),
    [
        ("transient", [150, 130, 85, 70]),
        ("iid", [0, 10, 0, 0]),
        ("level_shift", [480, 480]),
        ("trend", [40, 200, 185, 75]),
        ("constant", [0, 0, 0, 0]),
    ],
)
def test_mser_on_the_stored_cases(case, cuts):
    result = warmup.mser(core_cases()[case])
    assert (result.estimates.tolist(), result.draws) == (cuts, max(cuts))


@pytest.mark.parametrize("size", [1, 5, 7])
@pytest.mark.parametrize("height", [0, 5, 1e15])
def test_mser_matches_a_plain_twin_however_wild_the_start(size, height):
    x = ar1(np.random.default_rng(size), 0.7, (5, 403)) + height * 0.7 ** np.arange(403)
    expected = [plain_mser(chain, size) for chain in x]
    assert warmup.mser(x, batch_size=size).estimates.tolist() == expected


def test_mser_cannot_tell_when_the_chain_is_still_moving():
    result = warmup.mser(np.arange(200.0))
    assert not result.conclusive
    assert "too short" in repr(result)


def first_negative_pair(x):
    """The even lag at which two neighbouring correlations first sum to nothing, if they do."""
    length, lagged = x.shape[1], twins.autocovariance(x).mean(axis=0)
    variance = lagged[0] + x.mean(axis=1).var(ddof=1)
    rho = 1 - (lagged[0] * length / (length - 1) - lagged) / variance
    return next((t for t in range(0, length - 5, 2) if rho[t] + rho[t + 1] <= 0), length - 4)


def test_the_autocovariance_rule_drops_two_percent_or_the_span_of_the_correlation():
    rng = np.random.default_rng(1)
    assert warmup.autocovariance_rule(rng.normal(size=(4, 2001))).draws == 41
    x = ar1(rng, 0.9, (4, 1000, 50))
    spans = [first_negative_pair(x[:, 500:, column]) for column in range(50)]
    expected = np.maximum(spans, 20)
    np.testing.assert_array_equal(warmup.autocovariance_rule(x).estimates, expected)


@pytest.mark.parametrize("chains", [1, 4])
def test_the_autocovariance_rule_cannot_tell_on_a_random_walk(chains):
    walks = np.random.default_rng(2).normal(size=(50, chains, 1000)).cumsum(axis=2)
    assert sum(warmup.autocovariance_rule(walk).conclusive for walk in walks) <= 10
