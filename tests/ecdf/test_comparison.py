import numpy as np
import pytest
from scipy.stats import rankdata

import mixwell
from mixwell.ecdf import compare_chains, uniformity
from support.chains import ar1
from support.monte_carlo import assert_rate


def failures(results):
    for result in results.values():
        assert (result.p_value <= result.alpha) == (result.outcome == "fail")
    return [result.outcome == "fail" for result in results.values()]


def share_failed(results):
    return np.mean(failures(results))


def test_ecdfs_count_each_chains_draws_among_the_smallest(instruction_set):
    x = np.random.default_rng(1).normal(size=(3, 40))
    result = compare_chains(x, thin=1, points=7)
    ranks = rankdata(x).reshape(x.shape)
    expected = (ranks[:, :, None] <= np.arange(8) * 120 // 7).mean(axis=1)
    np.testing.assert_array_equal(result.ecdf, expected)
    np.testing.assert_allclose(result.difference, expected - np.arange(8) / 7)
    assert np.all(result.lower_difference[1:-1] < 0)
    assert np.all(result.upper_difference[1:-1] > 0)


def test_ties_are_broken_by_the_seed_alone(instruction_set):
    x = np.random.default_rng(2).poisson(1, (4, 3000))
    one = compare_chains(x, points=50, replicates=99)
    other = compare_chains(np.exp(x[:, ::-1]), thin=1, points=50, replicates=99, threads=1)
    np.testing.assert_array_equal(one.ecdf, other.ecdf)


@pytest.mark.parametrize("chains", [2, 4])
@pytest.mark.parametrize("digits", [0, 9])
def test_level_holds_for_continuous_and_tied_draws(chains, digits):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(chains, 100, 800)).round(digits)
    assert_rate(failures(compare_chains(x, thin=1)), 0.05)


@pytest.mark.parametrize(("power", "published"), [(0.6, 0.905), (2, 0.995)])
def test_power_matches_the_authors(power, published):
    x = np.random.default_rng(4).random((4, 100, 400))
    x[3] = 1 - (1 - x[3]) ** power
    assert share_failed(compare_chains(x, thin=1)) == pytest.approx(published, abs=0.05)


@pytest.mark.parametrize(
    ("at_centre", "power", "published"),
    [(False, 0.6, 0.608), (False, 2, 0.925), (True, 0.6, 0.364), (True, 2, 0.644)],
)
def test_power_against_symmetric_faults_is_near_the_authors(at_centre, power, published):
    x = np.random.default_rng(4).uniform(-1, 1, (4, 100, 600))
    size = np.abs(x[3])
    x[3] = np.sign(x[3]) * (size**power if at_centre else 1 - (1 - size) ** power)
    assert share_failed(compare_chains(x, thin=1)) == pytest.approx(published, abs=0.12)


@pytest.mark.parametrize(("phi", "unthinned"), [(0.5, 0.368), (0.9, 0.992)])
def test_thinning_restores_the_level(phi, unthinned):
    x = ar1(np.random.default_rng(5), phi, (4, 1000, 300))
    options = {"points": 100, "replicates": 999}
    assert share_failed(compare_chains(x, thin=1, **options)) == pytest.approx(unthinned, abs=0.1)
    assert share_failed(compare_chains(x, **options)) < 0.09


def test_unmixed_chains_are_not_thinned_into_a_pass():
    x = np.random.default_rng(6).normal(size=(4, 1000))
    x[2] += 2
    result = compare_chains(x)
    assert result.outcome == "fail"
    assert result.thin <= 2
    assert 2 in result.outside
    by_ess = compare_chains(x, thin="ess")
    assert by_ess.thin == np.ceil(4000 / min(mixwell.ess_bulk(x), mixwell.ess_tail(x)))
    assert by_ess.outcome == "inconclusive"


def test_bad_variables_never_pass_even_if_thinning_would_skip_the_bad_draw():
    x = np.random.default_rng(7).normal(size=(2, 200, 3))
    x[:, :, 0], x[0, 1, 1] = 3, np.nan
    results = compare_chains(x, thin=2)
    assert [r.outcome for r in results.values()] == ["inconclusive", "inconclusive", "pass"]
    assert "undefined" in repr(results["x[1]"])


def test_uniformity_has_its_level_and_power():
    u = np.random.default_rng(8).random((1, 100, 800))
    assert_rate(failures(uniformity(u)), 0.05)
    assert share_failed(uniformity(u[:, :, :100] ** 2)) > 0.98


def test_uniformity_of_ranks_has_its_level():
    ranks = np.random.default_rng(9).integers(10, size=(1, 200, 800))
    assert_rate(failures(uniformity(ranks, levels=10)), 0.05)
    result = uniformity([0, 1, 1, 3], levels=4, points=2)
    assert result.ecdf.tolist() == [[0, 0.75, 1]]


def test_an_exact_p_value_worked_by_hand():
    # All five on one side of the only inner point: 2 / 2^5.
    assert uniformity([0.0, 0.1, 0.2, 0.3, 0.4], points=2).p_value == pytest.approx(1 / 16)
    assert uniformity(np.zeros(500)).outcome == "fail"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare_chains(np.arange(9)), "1 chain"),
        (lambda: compare_chains(np.eye(9), thin=9), "thin is 9"),
        (lambda: compare_chains(np.eye(9), thin="yes"), "thin is 'yes'"),
        (lambda: uniformity([0.5]), "too few draws"),
        (lambda: uniformity([0.5, 7]), "runs from 0.5 to 7"),
        (lambda: uniformity([1, 4], levels=4), "whole ranks from 0 to 3"),
        (lambda: uniformity([1, 2], levels=4, points=3), "divisor of levels"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(mixwell.InputError, match=message):
        call()
