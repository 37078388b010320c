"""Summaries of draws with importance weights."""

import numpy as np
import pytest
from scipy import stats

import mixwell
from mixwell import InputError, summary
from mixwell._diagnostics.statistics import compute
from mixwell._diagnostics.summary import STATISTICS
from mixwell._diagnostics.weights import weigh, with_log_weights
from support.chains import ar1


def normal_log_weights(x, mean, sd=1):
    """From a standard normal proposal. The true Pareto k is 1 - 1 / sd^2."""
    return x**2 / 2 - (x - mean) ** 2 / (2 * sd**2)


def weighted_quantile(x, weights, prob):
    order = np.argsort(x)
    return x[order][np.argmax(np.cumsum(weights[order]) >= prob * weights.sum())]


def narrowest(x, weights, prob):
    ends = [
        (high - low, low, high)
        for low in x
        for high in x
        if weights[(x >= low) & (x <= high)].sum() > prob * weights.sum()
    ]
    return min(ends)[1:]


@pytest.fixture
def x():
    return ar1(np.random.default_rng(1), 0.5, (4, 1000))


@pytest.mark.parametrize("seed", range(4))
def test_estimates_match_plain_numpy(seed, instruction_set):
    rng = np.random.default_rng(seed)
    draws, log_weights = rng.gamma(2, size=(3, 21)).round(seed + 1), rng.uniform(size=(3, 21))
    log_weights[0, :5] = -np.inf
    flat, weights = draws.ravel(), np.exp(log_weights.ravel())
    columns = ["mean", "sd", "q5", "median", "mad", "hdi:0.8"]
    found = summary(draws, log_weights=log_weights + 1e3, columns=columns).row("x")
    median = weighted_quantile(flat, weights, 0.5)
    expected = [
        np.average(flat, weights=weights),
        np.sqrt(np.cov(flat, aweights=weights)),
        weighted_quantile(flat, weights, 0.05),
        median,
        1.4826 * weighted_quantile(np.abs(flat - median), weights, 0.5),
        *narrowest(flat, weights, 0.8),
    ]
    np.testing.assert_allclose(list(found.values()), expected, rtol=1e-11)


def test_weights_that_hardly_vary_change_neither_ess_nor_rhat(x):
    # At this probability both kinds of quantile cut between the same two draws.
    columns = ("mean", "sd", "ess_bulk", "ess_quantile:0.0502", "rhat", "rhat_inf")
    plain, weighted = summary(x, columns=columns), summary(x, columns=columns, log_weights=1e-9 * x)
    for column in columns:
        np.testing.assert_allclose(weighted[column], plain[column], rtol=1e-6, err_msg=column)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the weights' Pareto k")
@pytest.mark.parametrize(("phi", "mean", "sd"), [(0.5, 0.3, 1.3), (0.9, 1, 1), (0.9, 1, 0.7)])
def test_mcse_intervals_cover_the_truth(phi, mean, sd):
    runs, covered = 600, np.zeros(2)
    for draws in ar1(np.random.default_rng(2), phi, (4, 1000, runs)).transpose(2, 0, 1):
        columns = ["mean", "median", "mcse_mean", "mcse_median"]
        table = summary(draws, log_weights=normal_log_weights(draws, mean, sd), columns=columns)
        estimates, errors = np.reshape(list(table.row("x").values()), (2, 2))
        covered += np.abs(estimates - mean) < 1.96 * errors
    assert (covered / runs >= 0.92).all()
    # Errors that were half as large again would cover more than this.
    assert (covered < stats.binom.ppf(0.05, runs, 2 * stats.norm.cdf(1.5 * 1.96) - 1)).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the weights' Pareto k")
@pytest.mark.parametrize(("phi", "mean", "sd"), [(0.5, 0, 1.4), (0.9, 0.3, 1.3)])
def test_mcse_intervals_cover_a_variable_that_grows_with_the_weights(phi, mean, sd):
    runs, covered = 1000, 0
    for draws in ar1(np.random.default_rng(3), phi, (4, 1000, runs)).transpose(2, 0, 1):
        log_weights = normal_log_weights(draws, mean, sd)
        row = summary(draws**2, log_weights=log_weights, columns=["mean", "mcse_mean"]).row("x")
        covered += abs(row["mean"] - mean**2 - sd**2) < 1.96 * row["mcse_mean"]
    assert covered / runs >= 0.92


def test_the_tail_that_the_proposal_rarely_visits_has_a_low_ess(x):
    plain, weighted = summary(x), summary(x, log_weights=normal_log_weights(x, 1))
    # Such weights keep exp(-1) of the draws' worth overall, and far less of it in the upper tail.
    assert weighted["ess_tail"] < plain["ess_tail"] * np.exp(-1) / 2


def test_heavy_weights_are_named_on_every_row_and_in_a_warning(x):
    with pytest.warns(UserWarning, match=r"Pareto k is \d.\d\d, above 0.70"):
        table = summary({"a": x, "one": 0 * x}, log_weights=4 * x)
    assert table.notes == ("unreliable weights", "constant")


def test_one_overwhelming_weight_gives_no_large_ess(x):
    log_weights = np.zeros(x.shape)
    log_weights[1, 7] = 25
    assert summary(x, log_weights=log_weights)["ess_bulk"] < 1


def test_weights_of_zero_and_one_are_a_selection_and_not_a_heavy_tail(x):
    draws = with_log_weights(mixwell.Draws(x), np.where(x > 0, 0, -np.inf))
    weighted = weigh(draws, compute(draws, STATISTICS, 1), 1)
    assert weighted.is_reliable
    assert weighted.ess == np.count_nonzero(x > 0)
    assert weighted.figures["mean"] == pytest.approx(x[x > 0].mean())


def test_weights_follow_the_axes_and_the_burnin_and_may_be_the_inputs_own(x):
    expected = summary(x[:, 100:], log_weights=x[:, 100:] / 2).row("x")
    swapped = summary(x.T, log_weights=x.T / 2, chain_axis=1, draw_axis=0, burnin=100)
    own = summary(mixwell.Draws(x, stats={"log_weight": x / 2}), burnin="10%")
    assert swapped.row("x") == own.row("x") == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log_weights": np.zeros((1000, 4))}, r"shape \(1000, 4\).*\(chain, draw\) = \(4, 1000\)"),
        ({"log_weights": np.full((4, 1000), -np.inf)}, "all zero"),
        ({"log_weights": np.where(np.eye(4, 1000, 2), np.nan, 0)}, "draw 3 in chain 1 is nan"),
        ({"log_weights": np.full((4, 1000), np.inf)}, "is inf"),
        ({"log_weights": np.eye(4, 1000), "columns": "geweke"}, "'geweke' cannot honour"),
        ({"log_weights": np.eye(4, 1000), "columns": np.var}, "'var' cannot honour"),
    ],
)
def test_bad_weights_are_explained(x, options, message):
    with pytest.raises(InputError, match=message):
        summary(x, **options)


def test_two_sets_of_weights_are_refused(x):
    with pytest.raises(InputError, match="of its own"):
        summary(mixwell.Draws(x, stats={"log_weight": x}), log_weights=x)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the weights' Pareto k")
def test_mcse_intervals_cover_the_sd_of_a_skewed_variable_when_k_is_a_half():
    runs, covered = 200, 0
    for draws in ar1(np.random.default_rng(5), 0.5, (4, 1000, runs)).transpose(2, 0, 1):
        log_weights = normal_log_weights(draws, 0, 1.4)
        row = summary(draws**2, log_weights=log_weights, columns=["sd", "mcse_sd"]).row("x")
        # The square of a normal of sd s has the sd s^2 times the root of 2.
        covered += abs(row["sd"] - 1.4**2 * np.sqrt(2)) < 1.96 * row["mcse_sd"]
    assert covered >= stats.binom.ppf(0.01, runs, 0.95)
