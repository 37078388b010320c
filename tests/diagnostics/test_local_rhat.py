import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mixwell
from mixwell._diagnostics.local_rhat import local_rhat
from mixwell._diagnostics.local_rhat_null import rhat_inf_limit, rhat_inf_p_value
from mixwell._diagnostics.local_rhat_peak import rhat_inf_test
from support import reference, twins
from support.chains import ar1
from support.faults import SHAPE_FAULTS
from support.monte_carlo import assert_average, assert_rate
from support.scenarios import sticky

CASES = reference.load("local_rhat")["univariate"]
# The authors drop infinite points from the maximum, and give 1 for constant draws.
OUR_PEAKS = {"separated": np.inf, "stuck_distinct": np.inf, "constant": np.nan}


@pytest.mark.parametrize("name", CASES)
def test_curve_matches_the_authors_package(name, instruction_set):
    case = CASES[name]
    result = local_rhat(case["draws"])
    expected = [np.nan] if name == "constant" else np.array(case["local_rhat"], dtype=float)
    np.testing.assert_array_equal(result.points, case["grid"])
    np.testing.assert_allclose(result.rhat, expected, rtol=1e-13)
    np.testing.assert_allclose(result.rhat_inf, OUR_PEAKS.get(name, case["rhat_inf_all"]), 1e-13)
    assert (result.outcome == "pass") == (name == "iid_normal")


@given(st.integers(2, 6), st.integers(4, 40), st.sampled_from([0, 1, 8]), st.integers(0, 999))
def test_the_peak_of_the_curve_is_rhat_inf(chains, draws, digits, seed):
    x = np.random.default_rng(seed).normal(0, 3, (chains, draws)).round(digits)
    points, curve = mixwell._core.local_curve(x[:, :, None], 1)[0]
    assert curve[np.append(np.diff(points) > 0, True)].max() == pytest.approx(twins.rhat_inf(x))


def test_local_ess_is_that_of_the_indicator_and_the_peak_is_on_the_grid():
    x = ar1(np.random.default_rng(1), 0.6, (4, 400))
    result = local_rhat(x, grid_size=9)
    expected = [twins.plain_ess(twins.split(1.0 * (x <= cut)))[0] for cut in result.grid]
    np.testing.assert_allclose(result.ess, expected, rtol=1e-10)
    assert result.min_ess == pytest.approx(min(expected))
    assert result.rhat[result.points == result.peak] == result.rhat_inf == result.rhat.max()
    assert result.peak in result.grid


def test_pointwise_limit_and_p_value_keep_their_level_under_autocorrelation():
    results = local_rhat(ar1(np.random.default_rng(2), 0.5, (4, 250, 400)), grid_size=1).values()
    rejected = []
    for result in results:
        middle = np.abs(result.grid - result.points[500]).argmin()
        rejected.append(result.p_value[middle] < 0.05)
        assert rejected[-1] == (result.rhat[500] > result.limit[middle])
    assert_rate(rejected, 0.05)


def test_disagreement_does_not_raise_its_own_limit():
    x = np.random.default_rng(3).normal(size=(4, 250))
    x[0] += 3
    result = local_rhat(x)
    assert result.min_ess < 30
    assert np.median(result.limit) < 1.01
    assert "differ in distribution" in repr(result)


def test_chains_too_slow_to_judge_never_pass():
    results = local_rhat(ar1(np.random.default_rng(9), 0.98, (4, 1000, 20))).values()
    assert "pass" not in {result.outcome for result in results}


def test_only_split_chains_show_a_shared_drift():
    x = np.random.default_rng(4).normal(size=(4, 256)) + np.linspace(0, 1, 256)
    assert local_rhat(x).outcome == "pass"
    assert local_rhat(x, split=True).outcome == "fail"
    assert local_rhat(x, split=True).rhat_inf == pytest.approx(twins.rhat_inf(twins.split(x)))


def test_a_bad_variable_spoils_no_other():
    x = np.random.default_rng(5).normal(size=(2, 50, 3))
    x[0, 3, 1] = np.inf
    results = local_rhat({"a": x})
    assert list(results) == ["a[0]", "a[1]", "a[2]"]
    assert results["a[1]"].outcome == "inconclusive"
    assert len(results["a[1]"].points) == 0
    assert "undefined" in repr(results["a[1]"])
    np.testing.assert_array_equal(results["a[2]"].rhat, local_rhat(x[:, :, 2]).rhat)


@pytest.mark.parametrize(
    ("chains", "limits"),
    [
        (2, [1.018, 1.016, 1.012, 1.011]),
        (4, [1.027, 1.025, 1.020, 1.018]),
        (8, [1.041, 1.038, 1.031, 1.029]),
        (20, [1.081, 1.075, 1.062, 1.056]),
    ],
)
def test_limits_match_100000_shuffles_at_400_draws(chains, limits):
    ours = [rhat_inf_limit(chains, alpha=alpha) for alpha in (0.005, 0.01, 0.05, 0.1)]
    # The table has three decimals.
    np.testing.assert_allclose(np.subtract(ours, 1), np.subtract(limits, 1), rtol=0.03, atol=5e-4)


def test_limits_follow_the_slow_drift_beyond_the_shuffled_length():
    assert 16_000 * (rhat_inf_limit(4, 16_000) ** 2 - 1) == pytest.approx(17.4, abs=0.3)


def exact_two_chain_tail(value, draws):
    """Count the lattice paths that stay below `value`."""
    paths = np.zeros((draws + 2, draws + 2))
    for a, b in np.ndindex(draws + 1, draws + 1):
        inside = (a - b) ** 2 / 2 < (value**2 - 1) * (a * (draws - a) + b * (draws - b))
        if inside or a == b:
            paths[a, b] = paths[a - 1, b] + paths[a, b - 1] + (a + b == 0)
    return 1 - paths[draws, draws] / (4.0**draws * stats.binom.pmf(draws, 2 * draws, 0.5))


FAR_VALUES = [1.03, 1.06, 1.1, 1.15]


@pytest.mark.slow
def test_far_tails_match_the_exact_law_of_two_chains():
    tails = [[rhat_inf_p_value(v, 2, 128, seed=seed) for v in FAR_VALUES] for seed in range(30)]
    for value, estimates in zip(FAR_VALUES, np.transpose(tails), strict=True):
        assert_average(estimates / exact_two_chain_tail(value, 64), 1, precision=0.03)


@pytest.mark.parametrize("value", FAR_VALUES)
def test_far_limits_match_the_exact_law_of_two_chains(value, instruction_set):
    expected = exact_two_chain_tail(value, 64)
    assert rhat_inf_limit(2, 128, alpha=expected, seed=1) - 1 == pytest.approx(value - 1, rel=0.06)


def test_limits_do_not_depend_on_threads():
    assert rhat_inf_limit(3, alpha=1e-4, threads=1) == rhat_inf_limit(3, alpha=1e-4, threads=3)


def test_extreme_values_get_extreme_p_values():
    assert rhat_inf_p_value(np.inf, 4) == 1e-9
    assert rhat_inf_p_value(1, 4) == 1
    assert np.isnan(rhat_inf_p_value(np.nan, 4))
    assert rhat_inf_limit(2, 4) == np.inf


@pytest.mark.parametrize("kind", ["independent", "antithetic", "correlated", "sticky"])
def test_false_alarms_keep_to_the_level(kind):
    rng, shape = np.random.default_rng(6), (4, 250, 600)
    phi = {"independent": 0, "antithetic": -0.5, "correlated": 0.7}.get(kind)
    if phi is None:
        x = np.concatenate([sticky(rng, 0.7, (4, 250, 1)) for _ in range(600)], axis=2)
    else:
        x = ar1(rng, phi, shape)
    result = rhat_inf_test(x)
    assert np.mean(result.p_value <= 0.05) < 0.07
    assert np.mean((result.p_value <= 0.05) == (result.value > result.limit)) > 0.99


@pytest.mark.parametrize(
    ("others", "last", "median"),
    [
        (stats.uniform(-0.75, 1.5), stats.uniform(-1, 2), 1.056),
        (stats.pareto(0.8), stats.pareto(0.8, scale=1.5), 1.048),
    ],
)
def test_the_authors_designs_give_the_known_medians(others, last, median):
    u = np.random.default_rng(8).random((4, 500, 200))
    result = rhat_inf_test(np.vstack([others.ppf(u[:3]), last.ppf(u[3:])]))
    assert np.median(result.value) == pytest.approx(median, abs=0.002)
    assert np.all(result.value > result.limit)


@pytest.mark.parametrize(("fault", "chains"), [*zip(SHAPE_FAULTS, (2, 2, 4), strict=True)])
def test_faults_of_shape_are_found(fault, chains):
    x = SHAPE_FAULTS[fault](np.random.default_rng(7).normal(size=(chains, 500, 100)))
    result = rhat_inf_test(x)
    assert np.mean(result.p_value <= 0.05) >= 0.98
    assert "of 100 variables beyond the limit" in repr(result)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: local_rhat(np.arange(9.0)), "1 chain; the local R-hat needs at least 2"),
        (lambda: local_rhat(np.eye(3)), "too few draws, 3 per chain"),
        (lambda: local_rhat(np.eye(5), alpha=5), "alpha is 5"),
        (lambda: rhat_inf_limit(4, seed="a"), "seed is 'a'"),
        (lambda: rhat_inf_limit(1), "chains is 1"),
        (lambda: rhat_inf_limit(4, float("nan")), "ess is nan"),
        (lambda: rhat_inf_p_value(0.5, 4), "value is 0.5"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(mixwell.InputError, match=message):
        call()


def test_a_bad_middle_draw_is_not_lost_by_splitting():
    x = np.random.default_rng(0).normal(size=(2, 41))
    x[1, 20] = np.inf
    assert np.isnan(local_rhat(x, split=True).rhat_inf)
