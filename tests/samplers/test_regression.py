"""The regression samplers, against conjugate results and quadrature."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import log_expit, log_ndtr, ndtr

from mixwell.samplers import Streams, _mixing_laws, iwls, lasso, logit, probit, ridge
from support.monte_carlo import assert_mean, assert_moments

RUN = {"chains": 50, "draws": 600, "warmup": 50, "seed": 1}
ONES, SEVEN_IN_TEN = np.ones((10, 1)), np.arange(10) < 7
X, Y = np.arange(-2.0, 3)[:, None], np.array([-1.1, -0.9, 0.3, 0.2, 1.5])


def test_iwls_gives_the_gamma_posterior_of_a_poisson_rate():
    counts = [2, 4, 3, 5, 1, 3, 6, 2]
    fit = iwls(ONES[:8], counts, family="poisson", prior_precision=0, **RUN)
    assert_moments(fit["beta[0]"], 1.15930, 0.039211)
    assert fit.stats["accepted"].mean() == pytest.approx(0.91, abs=0.015)
    assert list(fit.stats) == ["accepted"]


def test_iwls_starts_near_a_distant_mode_whatever_the_units():
    design = np.column_stack([np.ones(50), np.linspace(0, 1e6, 50)])
    counts = np.random.default_rng(0).poisson(np.exp(design @ [12, 2e-6]))
    fit = iwls(design, counts, family="poisson", prior_precision=0, draws=100, warmup=0, seed=1)
    np.testing.assert_allclose(fit.to_numpy().mean(axis=(0, 1)), [12, 2e-6], rtol=1e-3)
    assert fit.stats["accepted"].mean() > 0.98


def test_probit_gives_the_beta_posterior_of_a_proportion():
    fit = probit(ONES, SEVEN_IN_TEN, prior_precision=1, **RUN)
    assert_moments(ndtr(fit["beta[0]"]), 2 / 3, 0.017094)


@pytest.mark.slow
def test_logit_gives_the_beta_posterior_of_a_proportion():
    assert_moments(logit(ONES, SEVEN_IN_TEN, prior_precision=0, **RUN)["beta[0]"], 0.95, 0.548479)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sampler", "options", "log_link"),
    [(probit, {}, log_ndtr), (logit, {}, log_expit), (iwls, {"family": "logit"}, log_expit)],
)
def test_a_slope_under_a_correlated_prior_matches_quadrature(sampler, options, log_link):
    design = np.column_stack([np.ones(8), np.linspace(-1, 2, 8)])
    y, mean, precision = np.array([0, 1, 0, 0, 1, 1, 0, 1]), [1, -0.5], [[2, 0.8], [0.8, 1]]
    grid = np.stack(np.meshgrid(*[np.linspace(-6, 6, 121)] * 2), axis=-1).reshape(-1, 2)
    prior = stats.multivariate_normal(mean, np.linalg.inv(precision)).pdf(grid)
    weights = prior * np.exp(log_link((2 * y - 1) * (grid @ design.T)).sum(axis=1))
    means = np.average(grid, axis=0, weights=weights)
    variances = np.average((grid - means) ** 2, axis=0, weights=weights)
    fit = sampler(design, y, prior_mean=mean, prior_precision=precision, **options, **RUN)
    for i in range(2):
        assert_moments(fit[f"beta[{i}]"], means[i], variances[i])


def test_both_series_agree_where_they_meet():
    either_side = np.array([4 / 3, np.nextafter(4 / 3, 2)])
    np.testing.assert_allclose(_mixing_laws.variance_acceptance(either_side), 0.50138683, atol=5e-9)


def test_truncated_draws_hold_far_into_the_tail():
    streams = Streams(np.random.default_rng(0), 1)
    normal = _mixing_laws.normal_below(np.full((1, 2000), -50.0), streams)[0]
    logistic = _mixing_laws.logistic_below(np.full((1, 2000), -900.0), streams)[0]
    assert stats.kstest(normal, stats.truncnorm(-np.inf, -50).cdf).pvalue > 1e-3
    assert stats.kstest(-900 - logistic, "expon").pvalue > 1e-3


@pytest.mark.parametrize("rate", [0, 1e-12, 0.7, 1e4])
def test_the_reciprocal_inverse_gaussian_has_its_law(rate):
    rng = np.random.default_rng(0)
    drawn = _mixing_laws.reciprocal_inverse_gaussian(rate, rng.normal(size=3000), rng.random(3000))
    law = stats.recipinvgauss(1 / rate) if 0.1 < rate < 10 else stats.chi2(1)
    law = stats.norm(rate + 1, np.sqrt(rate)) if rate > 10 else law
    assert stats.kstest(drawn, law.cdf).pvalue > 1e-3


def test_ridge_matches_its_conjugate_posterior():
    rng = np.random.default_rng(0)
    design = rng.normal(3, 1, (20, 3))
    y = 5 + design @ [1, 0, -2] + rng.normal(size=20)
    centred, response = design - design.mean(axis=0), y - y.mean()
    inverse = np.linalg.inv(centred.T @ centred + 4 * np.eye(3))
    beta = inverse @ centred.T @ response
    noise = response @ (response - centred @ beta) / (20 - 3)
    fit = ridge(design, y, penalty=4, **RUN)
    for i in range(3):
        assert_moments(fit[f"beta[{i}]"], beta[i], noise * inverse[i, i])
    assert_mean(fit["sigma"] ** 2, noise, precision=0.01 * noise)
    centre = design.mean(axis=0)
    spread = noise * (1 / 20 + centre @ inverse @ centre)
    assert_moments(fit["intercept"], y.mean() - centre @ beta, spread)


def test_the_lasso_matches_quadrature():
    fit = lasso(X, Y, penalty=2, **RUN | {"draws": 2000})
    assert_mean(fit["beta[0]"], 0.5093, precision=0.002)
    assert_mean((fit["beta[0]"] - 0.5093) ** 2, 0.0528, precision=0.002)
    assert_mean(np.log(fit["sigma"] ** 2), -1.038, precision=0.01)


def test_the_lasso_learns_its_penalty_as_quadrature_does():
    axes = np.linspace(-3, 4, 281), np.linspace(-3, 3, 81), np.linspace(-4, 3, 81)
    beta, log_sigma, log_penalty = np.meshgrid(*axes, indexing="ij")
    squares = Y @ Y - 2 * beta * (X[:, 0] @ Y) + 10 * beta**2
    likelihood = -4 * log_sigma - squares * np.exp(-2 * log_sigma) / 2
    laplace = log_penalty - log_sigma - np.abs(beta) * np.exp(log_penalty - log_sigma)
    weights = np.exp(likelihood + laplace + 2 * 2 * log_penalty - 0.5 * np.exp(2 * log_penalty))
    fit = lasso(X, Y, penalty_prior=(2, 0.5), **RUN)
    assert_mean(fit["beta[0]"], np.average(beta, weights=weights), precision=0.003)
    assert_mean(np.log(fit["penalty"]), np.average(log_penalty, weights=weights), precision=0.01)
