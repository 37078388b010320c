import numpy as np
import pytest
from scipy.special import logsumexp

import mixwell
from mixwell.bnn import function_space, rhat_kappa


def test_predictive_densities_match_their_definitions_far_below_underflow(instruction_set):
    x = np.random.default_rng(1).normal(-2000, 400, (3, 12, 5))
    x[0, 0, 2] = x[1, 3, 1] = -np.inf
    result = function_space(x)
    for chain, draw in np.ndindex(3, 12):
        own = logsumexp(x[chain, : draw + 1], axis=0).mean() - np.log(draw + 1)
        pooled = logsumexp(x[: chain + 1, : draw + 1], axis=(0, 1)).mean()
        assert result.running_lppd[chain, draw] == pytest.approx(own)
        size = (chain + 1) * (draw + 1)
        assert result.ensemble_lppd[chain, draw] == pytest.approx(pooled - np.log(size))
    np.testing.assert_allclose(result.traces["log_mean_density"], logsumexp(x, 2) - np.log(5))
    np.testing.assert_allclose(result.traces["mean_log_density"], x.mean(axis=2))
    assert "undefined at 2 points" in repr(result)


def test_a_nan_density_is_not_passed_over():
    x = np.random.default_rng(2).normal(size=(2, 80, 3))
    x[1, 5, 0] = np.nan
    result = function_space(x)
    assert np.isnan([result.lppd, *result.trace_rhat.values(), result.settled_at[1]]).all()


def test_permuting_hidden_units_changes_the_weights_and_not_the_function():
    rng = np.random.default_rng(3)
    inputs, targets = rng.normal(size=(2, 20))
    weights = rng.normal(np.arange(6).reshape(2, 3), 0.1, (4, 200, 2, 3))
    permuted = weights.copy()
    permuted[0] = weights[0][..., [2, 0, 1]]

    def diagnose(w):
        means = np.einsum("cdh,cdhp->cdp", w[:, :, 1], np.tanh(w[:, :, 0, :, None] * inputs))
        return function_space(-((means - targets) ** 2) / 2, predictions=means, targets=targets)

    assert rhat_kappa(weights, 1).max() < 1.02
    assert rhat_kappa(permuted, 1).min() > 1.3
    one, other = diagnose(weights), diagnose(permuted)
    assert one.rhat.max() < 1.02
    np.testing.assert_allclose(one.rhat, other.rhat)
    np.testing.assert_allclose(one.chainwise_rhat, other.chainwise_rhat)
    assert one.trace_rhat == pytest.approx(other.trace_rhat)


def test_a_chain_that_predicts_badly_is_reported():
    rng = np.random.default_rng(4)
    targets = rng.normal(size=30)
    means = targets + rng.normal(0, 0.1, (3, 100, 30)) + np.array([0, 2, 0])[:, None, None]
    result = function_space(
        -((means - targets) ** 2), predictions=means, targets=targets, baseline_rmse=1
    )
    np.testing.assert_allclose(result.traces["rmse"], np.sqrt(((means - targets) ** 2).mean(2)))
    assert result.poor_chains == (1,)
    assert result.rhat.min() > 1.1
    assert "Worse than the baseline: chain 2" in repr(result)


def test_settling_is_the_first_draw_near_the_mean_of_the_window():
    x = np.random.default_rng(5).normal(size=(2, 400, 4))
    x[1] += np.arange(400)[:, None]
    result = function_space(x, window=20)
    curve = result.running_lppd[0]
    first = next(
        t for t in range(21, 401) if abs(curve[t - 1] - curve[t - 21 : t - 1].mean()) < 1e-3
    )
    np.testing.assert_array_equal(result.settled_at, [first, np.nan])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictions": np.ones((2, 9, 3))}, "for the same draws"),
        ({"targets": [1, 2, 3]}, "without predictions"),
        ({"baseline_rmse": 1}, "without targets"),
        ({"predictions": np.ones((2, 10, 3)), "targets": [1]}, "each of the 3 predictions"),
    ],
)
def test_bad_calls_name_their_cause(options, message):
    with pytest.raises(mixwell.InputError, match=message):
        function_space(np.ones((2, 10, 3)), **options)
