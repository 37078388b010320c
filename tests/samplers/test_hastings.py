"""Updates with asymmetric proposals, against answers from theory and quadrature."""

import numpy as np
import pytest
from scipy.special import digamma, polygamma

from mixwell.samplers import JointUpdate, MetropolisHastings, NormalApproximation, sample
from support.monte_carlo import assert_mean, assert_moments

RUN = {"draws": 1000, "warmup": 100, "seed": 1}
Y = np.array([-1.2, 0.4, 2.1, -0.3, 0.9, 1.6, -2.0, 0.2])


def exponential_from_a_wider_one(log_proposal):
    update = MetropolisHastings(
        lambda x: -x[0], propose=lambda x, rng: rng.exponential(2), log_proposal=log_proposal
    )
    return sample(update, np.ones((40, 1)), **RUN)


def test_an_independence_sampler_has_the_known_mean_and_acceptance():
    fit = exponential_from_a_wider_one(lambda to, start: -to[0] / 2)
    assert_mean(fit["x[0]"], 1, precision=0.01)
    assert_mean(fit.stats["accepted"], 2 / 3, precision=0.005)
    assert "random_walk_accepted" not in fit.stats


def test_calling_that_proposal_symmetric_gives_the_known_wrong_mean():
    assert_mean(exponential_from_a_wider_one(None)["x[0]"], 2 / 3, precision=0.01)


def test_a_proposal_that_depends_on_the_current_point_is_corrected():
    update = MetropolisHastings(
        lambda x: 2 * np.log(x[:, 0]) - x[:, 0],
        propose=lambda x, streams: -x * np.log(streams.uniform(1)),
        log_proposal=lambda to, start: -to / start - np.log(start),
        vectorized=True,
    )
    assert_moments(sample(update, np.ones((100, 1)), **RUN)["x[0]"], 3, 3)


def test_the_normal_approximation_accepts_everything_on_a_normal_linear_model():
    design = np.column_stack([np.ones(8), np.arange(8)])
    update = NormalApproximation(
        lambda beta: -((Y - design @ beta) ** 2).sum() / 2,
        derivatives=lambda beta: (design.T @ (Y - design @ beta), design.T @ design),
    )
    assert sample(update, [[5, 5], [0, 0]], draws=200, warmup=0, seed=1).stats["accepted"].all()


def test_the_normal_approximation_is_not_fitted_where_the_density_is_zero():
    def derivatives(x):
        assert np.all(x > 0)
        return 8 / x - 1, 8 / x**2

    update = NormalApproximation(
        lambda x: np.where(x > 0, 8 * np.log(np.abs(x)) - x, -np.inf),
        derivatives=derivatives,
        vectorized=True,
    )
    fit = sample(update, np.full((200, 1), 8), **RUN)
    assert_mean(np.log(fit["x[0]"]), digamma(9), precision=0.005)
    assert_mean((np.log(fit["x[0]"]) - digamma(9)) ** 2, polygamma(1, 9), precision=0.005)


def hierarchy(points):
    """y ~ N(theta, 1), theta ~ N(0, 1/kappa), kappa ~ Gamma(1, 0.1); a point is (kappa, theta)."""
    kappa, theta = points[:, 0], points[:, 1:]
    prior = 4 * np.log(kappa) - kappa * (theta**2).sum(axis=1) / 2 - 0.1 * kappa
    return prior - ((Y - theta) ** 2).sum(axis=1) / 2


def exact_conditional(points):
    return np.tile(Y, (len(points), 1)), (1 + points[:, 0, None, None]) * np.eye(8)


def rough_conditional(points):
    """Too wide, and pulled toward the current field, so the reverse density matters."""
    linear, precision = exact_conditional(points)
    return 0.8 * linear + 0.2 * (1 + points[:, :1]) * points[:, 1:], 0.9 * precision


def joint(conditional, **options):
    update = JointUpdate(
        hierarchy, hyperparameter=0, conditional=conditional, vectorized=True, **options
    )
    return sample(update, np.ones((60, 9)), **RUN | {"warmup": 300})


@pytest.mark.slow
def test_the_joint_update_matches_quadrature_and_its_known_acceptance():
    fit = joint(exact_conditional, factor=10, tune=False)
    assert_moments(np.log(fit["x[0]"]), 1.69044, 1.14068)
    assert fit.stats["accepted"].mean() == pytest.approx(0.40, abs=0.015)
    assert "random_walk_accepted" not in fit.stats


@pytest.mark.slow
def test_the_tuned_joint_update_is_exact_with_an_approximate_conditional():
    fit = joint(rough_conditional)
    assert_moments(np.log(fit["x[0]"]), 1.69044, 1.14068)
    assert_mean(fit.stats["accepted"], 0.35, precision=0.01)
