"""Gibbs updates on x ~ N(mu, 1), mu ~ N(nu, 1) with x = 10, whose posterior is normal."""

import numpy as np
import pytest

import mixwell
from mixwell.samplers import GaussianGibbs, Gibbs, RandomWalk, sample
from support.monte_carlo import assert_mean, assert_moments, correlated_normal

INIT = np.zeros((50, 2))
RUN = {"draws": 1000, "warmup": 50, "seed": 1}
# The precision, mean, covariance and lag-1 autocorrelation under each prior on nu.
FLAT = ([[2, -1], [-1, 1]], [10, 10], [[1, 1], [1, 2]], 1 / 2)
NORMAL = ([[2, -1], [-1, 2]], [20 / 3, 10 / 3], [[2 / 3, 1 / 3], [1 / 3, 2 / 3]], 1 / 4)


def assert_posterior(fit, mean, covariance, phi):
    x = fit.to_numpy() - mean
    assert_mean(x[..., 0] * x[..., 1], covariance[0][1], precision=0.02)
    for i in range(2):
        assert_moments(x[..., i], 0, covariance[i][i])
        for lag in (1, 2):
            assert_mean(x[:, lag:, i] * x[:, :-lag, i] / covariance[i][i], phi**lag, precision=0.01)
    per_draw = mixwell.ess_mean(fit) / (fit.n_chains * fit.n_draws)
    np.testing.assert_allclose(per_draw, (1 - phi) / (1 + phi), rtol=0.1)


@pytest.mark.parametrize(("precision", "mean", "covariance", "phi"), [FLAT, NORMAL])
def test_single_site_draws_are_autoregressive(precision, mean, covariance, phi):
    sweep = [GaussianGibbs(precision, mean=mean, block=i) for i in (1, 0)]
    assert_posterior(sample(sweep, INIT, **RUN), mean, covariance, phi)


@pytest.mark.parametrize(("precision", "mean", "covariance"), [FLAT[:3], NORMAL[:3]])
def test_block_draws_are_independent(precision, mean, covariance):
    assert_posterior(sample(GaussianGibbs(precision, mean=mean), INIT, **RUN), mean, covariance, 0)


def by_hand(sd):
    return [
        Gibbs(lambda point, rng: rng.normal(point[0], 1), block=1),
        Gibbs(lambda point, rng: rng.normal((10 + point[1]) / 2, sd), block=0),
    ]


def test_conditionals_written_by_hand_give_the_same_posterior():
    assert_posterior(sample(by_hand(np.sqrt(1 / 2)), INIT, **RUN), *FLAT[1:])


def test_a_variance_passed_as_an_sd_mixes_well_around_the_wrong_answer():
    fit = sample(by_hand(1 / 2), INIT, **RUN)
    assert_moments(fit["x[0]"], 10, 2 / 3)
    assert_moments(fit["x[1]"], 10, 5 / 3)
    assert mixwell.diagnose(fit).ok


def test_gibbs_blocks_and_a_walk_share_one_sweep():
    covariance, log_density = correlated_normal([1, 2, 3], 0.6)
    sweep = [
        GaussianGibbs(np.linalg.inv(covariance), block=[2, 0]),
        RandomWalk(log_density, block=1, vectorized=True),
    ]
    fit = sample(sweep, np.zeros((100, 3)), warmup=300, seed=1)
    x = fit.to_numpy()
    for i, j in zip(*np.triu_indices(3), strict=True):
        assert_mean(x[..., i] * x[..., j], covariance[i, j], precision=0.1)
    assert set(fit.stats) == {"accepted[1]", "random_walk_accepted"}
