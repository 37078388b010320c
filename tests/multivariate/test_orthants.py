import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mixwell
from mixwell.multivariate import rhat_inf, two_step
from support import reference
from support.chains import ar1
from support.monte_carlo import assert_rate
from support.scenarios import one_correlated_chain, sticky

CASES = reference.load("local_rhat")["multivariate"]


def twin(x, direction):
    signed = x * (1 - 2.0 * direction)
    shares = (signed[:, :, None] <= signed.reshape(-1, x.shape[2])).all(axis=3).mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(1 + np.nanmax(shares.var(axis=0) / (shares * (1 - shares)).mean(axis=0)))


@pytest.mark.parametrize("name", CASES)
def test_matches_the_authors_package(name, instruction_set):
    case = CASES[name]
    every = rhat_inf(case["draws"], directions="all", replicates=1)
    assert every.directions.tolist() == case["directions"]
    np.testing.assert_allclose(every.by_direction, case["rhat_inf_by_direction"], rtol=1e-13)
    assert rhat_inf(case["draws"]).value == pytest.approx(case["rhat_inf_max_half"], rel=1e-13)


@settings(max_examples=40)
@given(st.integers(2, 5), st.integers(8, 140), st.integers(1, 4), st.integers(0, 999))
def test_any_direction_matches_a_twin_on_tied_draws(chains, draws, variables, seed):
    rng = np.random.default_rng(seed)
    x, direction = (
        rng.normal(size=(chains, draws, variables)).round(1),
        rng.integers(0, 2, variables),
    )
    value = rhat_inf(x, directions=direction, replicates=20).value
    assert value == pytest.approx(twin(x, direction), rel=1e-12)


def test_one_variable_gives_the_univariate_value():
    x = np.random.default_rng(1).normal(size=(3, 211))
    assert rhat_inf(x).value == pytest.approx(mixwell.rhat_inf(x), rel=1e-14)


def test_results_do_not_depend_on_threads_or_layout(instruction_set):
    x = np.random.default_rng(2).normal(size=(3, 307, 3))
    one, other = rhat_inf(x, threads=1), rhat_inf(np.asfortranarray(x), threads=3)
    assert (one.value, one.limit, one.p_value) == (other.value, other.limit, other.p_value)


@pytest.mark.parametrize(("chains", "variables", "limit"), [(2, 2, 1.016), (4, 3, 1.028)])
def test_limits_agree_with_simulations_of_independent_coordinates(chains, variables, limit):
    rng = np.random.default_rng(3)
    limits = [rhat_inf(rng.normal(size=(chains, 400 // chains, variables))).limit for _ in range(9)]
    assert np.mean(limits) - 1 == pytest.approx(limit - 1, rel=0.15)


@pytest.mark.parametrize("correlation", [0.9, -0.9])
def test_dependence_alone_gives_the_published_medians(correlation):
    rng = np.random.default_rng(4)
    results = [rhat_inf(one_correlated_chain(rng, correlation, (2, 200, 2))) for _ in range(30)]
    assert np.median([result.value for result in results]) == pytest.approx(1.05, abs=0.006)
    assert all(result.outcome == "fail" for result in results)


@pytest.mark.slow
@pytest.mark.parametrize("make", [ar1, sticky])
def test_false_alarms_keep_to_the_level_under_autocorrelation(make):
    rng = np.random.default_rng(5)
    options = {"corners": 100, "replicates": 99, "alpha": 0.1}
    p_values = [rhat_inf(make(rng, 0.6, (4, 400, 2)), **options).p_value for _ in range(300)]
    assert_rate(np.less_equal(p_values, 0.1), 0.1)


def test_slow_or_constant_chains_never_pass():
    slow = ar1(np.random.default_rng(6), 0.99, (2, 200, 2))
    assert rhat_inf(slow).outcome == "inconclusive"
    assert np.isnan(rhat_inf(np.ones((4, 200, 2))).value)
    assert two_step(np.ones((4, 200, 2))).outcome == "inconclusive"


def test_many_dimensions_sample_directions_and_admit_weakness():
    result = rhat_inf(np.random.default_rng(7).normal(size=(2, 200, 20)))
    assert result.directions.shape == (32, 20)
    assert "weak in so many dimensions" in repr(result)


@pytest.mark.parametrize("variables", [2, 5, 200])
def test_two_step_finds_the_pair_whose_correlation_differs(variables):
    rng = np.random.default_rng(8)
    result = two_step(one_correlated_chain(rng, 0.9, (4, 500, variables)))
    assert (result.outcome, result.failed_margins) == ("fail", ())
    assert result.joint.variables[:2] == ("x[0]", "x[1]")
    assert two_step(rng.normal(size=(4, 500, variables))).outcome == "pass"


def test_two_step_stops_at_a_bad_margin_and_ignores_constants():
    x = np.random.default_rng(9).normal(size=(4, 250, 3))
    x[:, :, 0] = 1
    assert two_step(x).joint.variables == ("x[1]", "x[2]")
    x[0, :, 2] *= 2
    result = two_step(x)
    assert (result.outcome, result.failed_margins, result.joint) == ("fail", ("x[2]",), None)
    assert "step 1" in repr(result)


@pytest.mark.slow
def test_choosing_pairs_does_not_raise_false_alarms():
    rng = np.random.default_rng(10)
    results = [two_step(ar1(rng, 0.3, (2, 256, 30)), alpha=0.2) for _ in range(60)]
    pairs = [result.joint.outcome for result in results if not result.failed_margins]
    assert pairs.count("pass") >= 45
    # Each step has half of alpha.
    assert pairs.count("fail") <= 6
    assert len(results) - len(pairs) <= 6


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((1, 50, 2), {}, "1 chain"),
        ((2, 3, 2), {}, "too few draws"),
        ((2, 50, 0), {}, "no variables"),
        ((2, 50, 2), {"directions": [[0, 2]]}, "each 0"),
        ((2, 50, 2), {"directions": [[0], [1, 1]]}, "rows of 2 entries"),
        ((2, 50, 2), {"directions": "some"}, "directions is 'some'"),
        ((2, 50, 30), {"directions": "all"}, "too many for 30 variables"),
    ],
)
def test_bad_calls_name_their_cause(shape, options, message):
    with pytest.raises(mixwell.InputError, match=message):
        rhat_inf(np.random.default_rng(0).normal(size=shape), **options)


def test_a_slow_variable_outside_the_tested_pairs_makes_the_two_step_check_inconclusive():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(4, 1000, 8))
    # Its autocorrelation time of 99 leaves about 40 effective draws.
    x[:, :, 3] = ar1(rng, 0.98, (4, 1000))
    result = two_step(x)
    assert (result.joint.outcome, result.outcome) == ("pass", "inconclusive")
    assert "inconclusive" in repr(result)
