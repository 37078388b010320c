from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import mixwell
from mixwell.discrete import clustering_test
from support import scenarios
from support.monte_carlo import assert_rate
from support.scenarios import RING_WEIGHTS, ring_walk

LOG_RING = np.log(RING_WEIGHTS)


def outcomes(chains, log_weights, **options):
    return Counter(clustering_test(x, log_weights[x], **options).outcome for x in chains)


@pytest.fixture(scope="module")
def ring():
    return ring_walk(np.random.default_rng(1), RING_WEIGHTS, 200, 10_000)


def test_statistic_matches_its_definition(ring):
    states = [0, 6, 1]
    tours = [c[a:b] for c in ring[:2] for a, b in pairwise(np.flatnonzero(c == 0))]
    sums = np.array([(tour[:, None] == states).sum(0) / RING_WEIGHTS[states] for tour in tours])
    lengths = np.array([len(tour) for tour in tours])
    mean = sums.sum(axis=0) / lengths.sum()
    errors = sums - np.outer(lengths, mean)
    precision = np.linalg.inv(errors.T @ errors / len(tours) / lengths.mean() ** 2)
    gaps = mean - (precision @ mean).sum() / precision.sum()
    result = clustering_test(ring[:2], LOG_RING[ring[:2]] - 5000)
    assert result.statistic == pytest.approx(len(tours) * gaps @ precision @ gaps, rel=1e-7)
    assert result.p_value == pytest.approx(np.exp(-result.statistic / 2))
    assert (result.states.tolist(), result.tours) == (states, len(tours))
    swapped = clustering_test(ring[:2].T, LOG_RING[ring[:2].T], chain_axis=1, draw_axis=0)
    assert swapped.statistic == pytest.approx(result.statistic)


@pytest.mark.slow
@pytest.mark.parametrize("covariance", ["tours", "batches"])
def test_a_correct_sampler_seldom_fails(ring, covariance):
    found = outcomes(ring, LOG_RING, covariance=covariance)
    assert found["fail"] + found["pass"] == 200
    assert_rate(np.arange(200) < found["fail"], 0.05)


def test_short_runs_are_inconclusive(ring):
    assert outcomes(ring[:, :2000], LOG_RING) == {"inconclusive": 200}


def test_a_mode_visited_at_half_its_weight_fails():
    skewed = RING_WEIGHTS * np.where((np.arange(12) >= 5) & (np.arange(12) <= 10), 0.5, 1)
    assert outcomes(ring_walk(np.random.default_rng(2), skewed, 40, 10_000), LOG_RING)["fail"] >= 38


@pytest.mark.parametrize(("concentration", "failures"), [(1, range(5)), (0.5, [20])])
def test_partitions_with_switching_labels(concentration, failures, instruction_set):
    rng, partitions = np.random.default_rng(3), scenarios.partitions_of(6)
    assert len(partitions) == 203
    sampled = scenarios.mixture_log_weights(partitions, concentration)
    true = scenarios.mixture_log_weights(partitions, 1)
    failed = 0
    for rows in scenarios.gibbs_partitions(rng, partitions, sampled, 20, 10_000):
        labels = (partitions[rows] + rng.integers(6, size=(10_000, 1))) % 6
        result = clustering_test(labels[None], true[rows])
        failed += result.outcome == "fail"
    assert failed in failures
    assert result.statistic == clustering_test(rows, true[rows]).statistic


def test_a_chain_that_misses_a_heavy_state_fails_only_when_another_finds_it():
    walled = np.where(np.isin(np.arange(12), (4, 10)), 1e-9, RING_WEIGHTS)
    chains = ring_walk(np.random.default_rng(4), walled, 12, 5000)
    first, second = chains[(chains == 0).any(axis=1)][0], chains[(chains == 6).any(axis=1)][0]
    assert clustering_test(first, LOG_RING[first]).outcome == "pass"
    result = clustering_test([first, second], LOG_RING[[first, second]])
    assert result.outcome == "fail"
    assert "chain 1 never visits state 2 by weight" in repr(result)


def test_too_few_or_never_repeated_states_are_inconclusive():
    rng = np.random.default_rng(5)
    few = clustering_test(rng.integers(3, size=5000), np.zeros(5000))
    assert (few.outcome, "only 3 states" in few.reason) == ("inconclusive", True)
    assert clustering_test(np.zeros(50), np.zeros(50)).outcome == "inconclusive"
    assert clustering_test(np.arange(5000), rng.random(5000)).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("x", "log_weights", "message"),
    [
        ([3, 4, 3, 4], [0, 1, 2, 1], r"two log weights: 0 at x\[0, 0\] and 2 at x\[0, 2\]"),
        ([[[0, 0, 1], [1, 1, 0]] * 2], [0, 1, 0, 1], "relabel=False"),
        ([3, 4, 3, 4], [0, 1], "one per draw"),
        ([3, 4, 3, 4], [0, np.nan, 0, 1], r"log_weights\[0, 1\] is nan"),
    ],
)
def test_bad_calls_name_their_cause(x, log_weights, message):
    with pytest.raises(mixwell.InputError, match=message):
        clustering_test(x, log_weights)
