import warnings

import numpy as np
import pytest
from scipy import stats

import mixwell
from mixwell.multivariate import rstar
from mixwell.multivariate._classifier import poisson_binomial
from support.chains import ar1
from support.monte_carlo import assert_rate
from support.scenarios import one_correlated_chain, sticky


@pytest.mark.slow
def test_converged_but_slow_chains_average_near_one_with_the_defaults():
    rng = np.random.default_rng(1)
    assert np.mean([rstar(ar1(rng, 0.9, (4, 500, 20)), threads=1).value for _ in range(3)]) < 1.2


def test_the_random_holdout_mistakes_repeated_draws_for_a_fault_and_offers_no_test():
    x = sticky(np.random.default_rng(2), 0.75, (4, 600, 5))
    random = rstar(x, holdout="random", trees=15)
    assert random.value > 6
    assert random.outcome == "inconclusive"
    assert rstar(x, trees=15).value < 1.5


@pytest.mark.slow
def test_false_alarms_keep_to_the_level():
    rng = np.random.default_rng(3)
    p_values = [rstar(ar1(rng, 0.7, (4, 200, 2)), trees=2, seed=rng).p_value for _ in range(80)]
    assert_rate(np.less_equal(p_values, 0.2), 0.2)


@pytest.mark.slow
@pytest.mark.parametrize(("classifier", "published"), [("forest", 1.27), ("boosted", 1.14)])
def test_one_correlated_chain_gives_the_published_uncertainty(classifier, published):
    x = one_correlated_chain(np.random.default_rng(4), 0.9, (4, 2000, 2))
    result = rstar(x, classifier=classifier, holdout="random", trees=50)
    assert result.mean == pytest.approx(published, abs=0.06)
    assert result.share_above_one > 0.97


def test_importance_names_the_faulty_variable_whatever_its_offset():
    x = np.random.default_rng(5).normal(size=(4, 400, 4))
    x[3, :, 2] = x[3, :, 2] / 3 + 1
    x[:, :, 0], x[:, :, 2] = 5, x[:, :, 2] + 1e12
    result = rstar({"b": x}, trees=20)
    assert result.outcome == "fail"
    assert result.value > result.limit
    assert next(iter(result.importance)) == "b[2]"
    assert result.importance["b[0]"] == 0
    assert "most by b[2]" in repr(result)


def guessing_error(result):
    """The binomial standard error of R* when each held-out draw is guessed at random."""
    return np.sqrt((result.classes - 1) / (len(result.support) - 1))


def test_only_split_chains_show_a_shared_trend():
    x = np.random.default_rng(6).normal(size=(4, 600)) + np.linspace(0, 6, 600)
    whole = rstar(x, split=False, holdout="random", trees=10)
    assert abs(whole.value - 1) < 3 * guessing_error(whole)
    assert rstar(x, holdout="random", trees=10).value > 1.5
    assert rstar(x, trees=10).outcome == "fail"


def test_only_split_chains_show_a_shared_drift_in_correlation():
    x, correlation = np.random.default_rng(10).normal(size=(4, 1000, 2)), np.linspace(-1, 1, 1000)
    x[:, :, 1] = correlation * x[:, :, 0] + np.sqrt(1 - correlation**2) * x[:, :, 1]
    assert rstar(x, split=False, holdout="random", trees=10).value < 1.1
    assert rstar(x, holdout="random", trees=10).value > 1.15


def test_disjoint_chains_give_the_number_of_classes():
    x = np.random.default_rng(7).random((2, 300)) + np.array([[0], [5]])
    result = rstar(x, split=False, trees=5)
    assert result.value == pytest.approx(2, abs=0.03)
    assert (result.classes, result.outcome) == (2, "fail")


def test_chains_too_slow_to_judge_never_pass():
    walks = np.random.default_rng(11).normal(size=(10, 4, 500)).cumsum(axis=2)
    assert "pass" not in {rstar(x, trees=2).outcome for x in walks}


def test_constant_draws_give_chance_but_no_pass():
    result = rstar(np.ones((4, 1000, 2)), trees=5)
    assert abs(result.value - 1) < 3 * guessing_error(result)
    assert result.outcome == "inconclusive"


def test_a_seed_fixes_the_result_for_any_threads():
    x = np.random.default_rng(8).normal(size=(2, 100, 3))
    one, two = rstar(x, trees=8, seed=3, threads=1), rstar(x, trees=8, seed=3, threads=2)
    assert (one.value, one.p_value, one.mean) == (two.value, two.p_value, two.mean)
    assert rstar(x, trees=8, seed=4).mean != one.mean


def test_poisson_binomial_is_a_sum_of_binomials():
    expected = np.convolve(
        stats.binom.pmf(range(501), 500, 0.1), stats.binom.pmf(range(201), 200, 0.7)
    )
    chances = np.random.default_rng(9).permutation([0.1] * 500 + [0.7] * 200)
    np.testing.assert_allclose(poisson_binomial(chances), expected, atol=1e-14)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.eye(4, 19), {}, "too few draws, 19 per chain"),
        (np.eye(1, 50), {"split": False}, "1 chain"),
        (np.eye(200, 50), {}, "at most 128"),
        ({"mu": np.full((2, 50), np.nan)}, {}, "NaN or infinite draws in mu"),
        (np.eye(2, 50), {"classifier": "svm"}, "classifier is 'svm'"),
        (np.eye(2, 50), {"trees": 0}, "trees is 0"),
    ],
)
def test_bad_calls_name_their_cause(x, options, message):
    with pytest.raises(mixwell.InputError, match=message):
        rstar(x, **options)


@pytest.mark.slow
def test_threads_raise_no_warning_and_leave_the_warning_filters_alone(recwarn):
    x = np.random.default_rng(0).normal(size=(4, 100, 3))
    rstar(x, trees=1)
    filters = list(warnings.filters)
    rstar(x, trees=200, threads=8)
    assert warnings.filters == filters
    assert not recwarn.list
