"""Stopping rules: their thresholds, safeguards, forecasts and coverage."""

from functools import partial

import numpy as np
import pytest

import mixwell
from mixwell import InputError, stopping
from mixwell.monitor import Monitor
from support.chains import ar1
from support.reference import core_cases

# On a variable with mean 2 and sd 1, each asks for a half-width of 0.05: an ESS of 1,537.
RULES = {
    "fixed_width": partial(stopping.fixed_width, epsilon=0.05),
    "relative_magnitude": partial(stopping.relative_magnitude, epsilon=0.05),
    "relative_sd": partial(stopping.relative_sd, epsilon=0.1),
    "multivariate": partial(stopping.multivariate, epsilon=0.1),
}
every_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)


@pytest.fixture
def x():
    return 2 + ar1(np.random.default_rng(9), 0.5, (4, 3000, 3))


@every_rule
def test_a_rule_is_met_by_enough_draws_and_not_before(rule, x):
    assert (rule(x).met, rule(x).draws_needed) == (True, 0)
    early = rule(x[:, :500, 0])
    assert not early
    assert early.next_check == 550
    assert f"about {early.draws_needed:,.0f} more draws" in repr(early)


@every_rule
def test_a_forecast_errs_upwards_by_less_than_its_own_noise(rule):
    # It takes the larger of two estimates of one error, which adds under one sd of either.
    runs = 2 + ar1(np.random.default_rng(9), 0.5, (200, 500)).reshape(50, 4, 500)
    forecasts = 500 + np.array([rule(run).draws_needed for run in runs])
    bias, sd = forecasts.mean() - 1537 * 3 / 4, forecasts.std(ddof=1)
    error = sd / np.sqrt(len(runs))
    assert error < 0.04 * forecasts.mean()
    assert -3 * error < bias < sd + 3 * error


def test_the_three_widths_turn_at_their_definitions(x):
    x = x[:, :, 0]
    half_width = stopping.relative_sd(x).half_width
    assert half_width == pytest.approx(1.96 * np.sqrt(3 / x.size), rel=0.15)
    for rule, critical in (
        (stopping.fixed_width, half_width),
        (stopping.relative_magnitude, 2 * half_width / x.mean()),
        (stopping.relative_sd, 2 * half_width / x.std(ddof=1)),
    ):
        assert rule(-x, epsilon=critical * 1.001)
        assert not rule(-x, epsilon=critical * 0.999)
        assert rule(x, epsilon=critical / 2).draws_needed == pytest.approx(3 * 3000, abs=1)


@pytest.mark.slow
def test_intervals_at_the_stop_cover_the_truth():
    # Each variable is a run of its own, which leaves once its interval is narrow enough.
    running, length, hits = ar1(np.random.default_rng(0), 0.7, (1, 8000, 1000)), 1000, 0
    while running.size:
        assert length <= 8000
        decision = stopping.fixed_width(running[:, :length], epsilon=0.11)
        stops = decision.half_width <= 0.11
        hits += np.sum(stops & (np.abs(decision.mean) <= decision.half_width))
        running, length = running[:, :, ~stops], decision.next_check
    assert hits >= 930


@pytest.mark.parametrize(
    "case",
    [
        "shifted_chain",
        "scaled_chain",
        "level_shift",
        "random_walk",
        "stuck_chain",
        "constant_each_4",
    ],
)
def test_no_target_is_loose_enough_for_chains_that_have_not_mixed(case):
    assert not stopping.fixed_width(core_cases()[case], epsilon=1e6, min_draws=0)


@every_rule
@pytest.mark.parametrize("draws", [1, 3, 11, 12, 249])
def test_a_short_run_is_not_met_and_no_error(rule, draws, x):
    decision = rule(x[:, :draws], epsilon=100)
    assert not decision
    assert 250 <= draws + decision.draws_needed < np.inf
    assert decision.next_check >= 250


@every_rule
def test_constants_are_passed_over_unless_nothing_else_moves(rule, x):
    x[:, :, 0] = 0
    assert rule(x)
    assert rule(x[:, :, 0]).draws_needed == np.inf


@every_rule
def test_a_non_finite_draw_is_never_met_and_is_named(rule, x):
    x[0, 0, 1] = np.nan
    decision = rule(x)
    assert (decision.met, decision.draws_needed) == (False, np.inf)
    assert decision.reason.startswith("x[1] has a draw")


def test_widths_can_differ_by_variable(x):
    fit = {"big": 100 * x[:, :, 0], "small": x[:, :, 1:]}
    assert stopping.fixed_width(fit, epsilon={"*": 0.05, "big": 5})
    assert "big" in stopping.fixed_width(fit, epsilon=[1, 0.05, 0.05]).reason
    for epsilon, message in (({"big": 5}, "no width for small"), ([1, 2], "2 widths"), (0, "is 0")):
        with pytest.raises(InputError, match=message):
            stopping.fixed_width(fit, epsilon=epsilon)


def test_a_monitor_can_stand_in_for_the_draws(x):
    monitor = Monitor()
    monitor.update(x[:, :300])
    assert not stopping.relative_sd(monitor, epsilon=0.1)
    monitor.update(x[:, 300:])
    decision = stopping.relative_sd(monitor, epsilon=0.1)
    assert decision
    np.testing.assert_allclose(decision.half_width, 1.96 * np.sqrt(3 / 12_000), rtol=0.2)
    with pytest.raises(InputError, match="keeps no covariances"):
        stopping.multivariate(monitor)


def test_an_ess_target_asks_for_the_draws_that_the_worse_of_bulk_and_tail_lacks():
    x = ar1(np.random.default_rng(6), 0.5, (4, 1000, 3))
    least = min(mixwell.ess_bulk(x).min(), mixwell.ess_tail(x).min())
    assert stopping.ess_target(x, ess=least)
    decision = stopping.ess_target(x, ess=3 * least)
    assert not decision
    assert decision.draws_needed == pytest.approx(2000, abs=1)


def test_an_ess_target_sees_sticky_tails_that_the_mean_hides():
    rng = np.random.default_rng(7)
    x = rng.normal(size=(4, 1000)) * np.exp(0.8 * ar1(rng, 0.99, (4, 1000)))
    assert mixwell.ess_tail(x) < 1000 < mixwell.ess_mean(x)
    assert "ESS of x is below 1,000" in stopping.ess_target(x, ess=1000).reason


def test_a_rule_chooses_among_a_monitors_variables():
    x = np.random.default_rng(8).normal(size=(4, 1000, 2))
    x[0, :, 0] += 5
    monitor = Monitor(names=["stuck", "free"])
    monitor.update(x)
    assert not stopping.ess_target(monitor)
    decision = stopping.ess_target(monitor, exclude="stuck")
    assert (decision.met, decision.names) == (True, ("free",))
    assert decision.mean == pytest.approx([x[:, :, 1].mean()])
