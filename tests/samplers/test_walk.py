"""Random walks against acceptance rates and moments that are known exactly."""

import numpy as np
import pytest

import mixwell
from mixwell.samplers import RandomWalk, random_walk, sample
from mixwell.samplers._tuning import WalkTuner, optimal_acceptance
from support.monte_carlo import assert_mean, assert_moments, correlated_normal, standard_normal

CHAINS = 100


def fixed_walk(log_density, init, **options):
    options = {"draws": 1000, "warmup": 100, "seed": 1} | options
    return random_walk(log_density, init, tune=False, vectorized=True, **options)


@pytest.mark.parametrize(
    ("dim", "rate"), [(1, 2 / np.pi * np.arctan(2 / 2.38)), (2, 0.3562), (5, 0.2875), (10, 0.2615)]
)
def test_the_default_normal_step_accepts_at_the_known_rate(dim, rate):
    fit = fixed_walk(standard_normal, np.random.default_rng(0).normal(size=(CHAINS, dim)))
    assert_mean(fit.stats["accepted"], rate, precision=0.003)
    assert_moments(fit["x[0]"], 0, 1)
    assert optimal_acceptance(dim) == pytest.approx(rate, abs=5e-5)


def test_a_uniform_step_is_its_half_width():
    fit = fixed_walk(standard_normal, np.zeros((CHAINS, 1)), proposal="uniform", step=3)
    assert_mean(fit.stats["accepted"], 0.4928, precision=0.003)
    assert_moments(fit["x[0]"], 0, 1)
    assert 2.99 < np.abs(np.diff(fit["x[0]"])).max() <= 3


def test_a_proposal_shaped_like_the_target_accepts_as_on_a_standard_normal():
    covariance, log_density = correlated_normal([0.1, 1, 1, 3, 10], 0.9)
    fit = fixed_walk(log_density, np.zeros((CHAINS, 5)), covariance=covariance)
    assert_mean(fit.stats["accepted"], 0.2875, precision=0.003)
    assert_moments(fit["x[4]"], 0, 100)


def test_a_tuned_walk_on_a_normal_gives_the_known_ess_per_draw():
    fit = random_walk(standard_normal, np.zeros((CHAINS, 1)), vectorized=True, seed=1)
    assert mixwell.ess_mean(fit)[0] / (CHAINS * 1000) == pytest.approx(0.22, abs=0.015)


def gamma_3(x):
    return 2 * np.log(x) - x


def beta_2_5(x):
    return np.log(x) + 4 * np.log1p(-x)


def test_bounded_coordinates_of_every_kind_get_their_jacobian():
    def log_density(x):
        return gamma_3(x[:, 0] - 1) + gamma_3(-x[:, 1]) + beta_2_5(x[:, 2] / 2 - 1) - x[:, 3] ** 2

    bounds = {"lower": [1, -np.inf, 2, -np.inf], "upper": [np.inf, 0, 4, np.inf]}
    init = np.tile([2, -1, 3, 0], (CHAINS, 1))
    fit = random_walk(log_density, init, vectorized=True, warmup=500, seed=1, **bounds)
    assert_moments(fit["x[0]"] - 1, 3, 3)
    assert_moments(-fit["x[1]"], 3, 3)
    assert_moments(fit["x[2]"] / 2 - 1, 2 / 7, 10 / 392)
    assert_moments(fit["x[3]"], 0, 0.5)


def test_a_walk_on_the_log_without_the_jacobian_passes_the_verdict_with_the_wrong_mean():
    fit = fixed_walk(lambda eta: gamma_3(np.exp(eta[:, 0])), np.zeros((CHAINS, 1)))
    assert_mean(np.exp(fit["x[0]"]), 2, precision=0.02)
    assert mixwell.diagnose(fit).ok


def test_rejecting_proposals_off_the_support_is_valid_too():
    fit = fixed_walk(lambda x: np.where(x[:, 0] > 0, -x[:, 0], -np.inf), np.ones((CHAINS, 1)))
    assert_mean(fit["x[0]"], 1, precision=0.02)


@pytest.mark.parametrize("upper", [1, np.inf])
def test_the_density_never_sees_a_bound_however_long_the_step(upper):
    def log_density(x):
        assert np.all((x > 0) & (x < upper))
        return -x[:, 0]

    fit = fixed_walk(log_density, np.full((4, 1), 0.5), lower=0, upper=upper, step=1e4, draws=100)
    assert fit.stats["accepted"].mean() < 0.02


@pytest.mark.slow
def test_tuning_finds_the_optimal_scale_and_rate(monkeypatch):
    tuners = []

    def recorded(*arguments):
        tuners.append(WalkTuner(*arguments))
        return tuners[-1]

    monkeypatch.setattr("mixwell.samplers._walk.WalkTuner", recorded)
    log_density = correlated_normal([0.1, 1, 1, 3, 10], 0.9)[1]
    fit = random_walk(log_density, np.zeros((30, 5)), vectorized=True, warmup=10_000, seed=1)
    assert_mean(fit.stats["accepted"], 0.2875, precision=0.006)
    assert_mean(tuners[0].step[:, None] * np.sqrt(5), 2.38, precision=0.03)


def test_tuning_stops_with_warm_up():
    # A flat density accepts everything, so a step that was still being tuned would keep growing.
    fit = random_walk(lambda x: 0, [[0]], proposal="uniform", warmup=10, draws=2000, seed=1)
    early, late = np.abs(np.diff(fit["x[0]"][0]))[1:].reshape(2, -1).max(axis=1)
    assert late == pytest.approx(early, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("sds", [np.ones(10), np.logspace(-1, 1, 10)], ids=["equal", "100-fold"])
def test_a_tuned_walk_is_nearly_as_efficient_as_the_optimal_one(sds):
    covariance, log_density = correlated_normal(sds, 0.9)
    init = 2 * np.random.default_rng(0).multivariate_normal(np.zeros(10), covariance, 16)
    tuned = random_walk(log_density, init, vectorized=True, draws=5000, seed=1)
    optimal = fixed_walk(log_density, init, covariance=covariance, draws=5000, warmup=1000)
    assert mixwell.ess_bulk(tuned).min() >= 0.7 * mixwell.ess_bulk(optimal).min()


@pytest.mark.parametrize("sd", [1e-8, 1e8])
def test_tuning_recovers_from_a_step_that_is_wrong_by_orders_of_magnitude(sd):
    fit = random_walk(lambda x: standard_normal(x / sd), np.zeros((4, 1)), vectorized=True, seed=1)
    assert mixwell.diagnose(fit).findings == ()
    assert fit["x[0]"].std() == pytest.approx(sd, rel=0.1)


def test_blocks_are_tuned_together_each_to_its_own_rate():
    log_density = correlated_normal([1, 10, 0.1], 0.5)[1]
    sweep = [RandomWalk(log_density, block=block, vectorized=True) for block in (0, [1, 2])]
    fit = sample(sweep, np.zeros((CHAINS, 3)), seed=1)
    assert_mean(fit.stats["accepted[0]"], 0.4449, precision=0.008)
    assert_mean(fit.stats["accepted[1]"], 0.3562, precision=0.008)
    assert_mean(fit["x[0]"] * fit["x[1]"], 5, precision=0.2)
