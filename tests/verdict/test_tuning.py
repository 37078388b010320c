"""Each constant of the rules is pinned from both sides, on evidence that is made to order."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

import mixwell
from mixwell import Draws, Limits, Provenance
from mixwell._diagnostics.nested_rhat import nested_figures
from mixwell._diagnostics.results import outcome_of
from mixwell._diagnostics.tails import peak_limit
from mixwell._verdict import chance, joint
from mixwell._verdict.gather import _plan, gather
from mixwell._verdict.rules import alarms
from mixwell._verdict.table import FigureTable
from mixwell._verdict.tuning import SHARES, TUNING
from mixwell.io._inputs import as_draws
from support import verdict_twins as twins

CALM = {
    **dict.fromkeys(
        ("rhat", "rhat_bulk", "rhat_folded", "time_bulk", "time_folded", "peak_time"), 1
    ),
    **dict.fromkeys(("peak_chi_square", "pareto_both", "start_effect", "end_effect"), 0),
    "ess_bulk": 4000,
    "ess_tail": 4000,
    "lone_effect": 0,
    "lowest": -4,
    "q5": -2,
    "median": 0,
    "q95": 2,
    "highest": 4,
}


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def evidence_of(x, **limits):
    return gather(x if isinstance(x, Draws) else Draws(x), Limits(**limits), 1).evidence


@cache
def healthy(chains, **limits):
    return evidence_of(noise(chains, 1000, 1), **limits)


def forged(chains=4, draws=1000, variables=1, whole=(), parts=(), others=(), rest=(), **figures):
    """Calm evidence in which the first variables have these figures, and the `rest` those."""
    base, table = healthy(chains), {}
    for name in {*base.figures, *figures}:
        calm = dict(rest).get(name, CALM.get(name, base.figures.get(name, 0)))
        table[name] = np.full((1, variables), calm, float)
        table[name][0, : np.size(figures.get(name, []))] = figures.get(name, [])
    joint_parts = {name: np.array([value], float) for name, value in dict(whole).items()}
    return replace(
        base,
        draws=draws,
        figures=FigureTable.of(table),
        varying=np.ones((1, variables), bool),
        joint=base.joint._replace(**(joint_parts | dict(parts))),
        **dict(others),
    )


def rhat_at(p_value, factor=1.0, variables=1):
    """The R-hat of 4 x 1,000 independent draws whose chi-square is `factor` times that point."""
    rhat = np.sqrt((stats.chi2.isf(p_value, 7) * factor / 7 + 499) / 500)
    return forged(variables=variables, rhat=rhat, rhat_bulk=rhat)


def shape_at(factor):
    """The likelihood ratio that is `factor` times the limit of the test of shape."""
    return forged(peak_chi_square=factor * peak_limit(0.0025, 3, 4000))


def with_low_ess(low, variables=1000, rest=420, **figures):
    return forged(variables=variables, ess_bulk=low, rest={"ess_bulk": rest}, **figures)


def after_ten_lower(value):
    """Of 1,000 variables, the eleventh lowest ESS is the first percentile."""
    return with_low_ess([300, *[410] * 9, value, *[700] * 10], rest=1000)


def heavy(shape):
    return forged(pareto_both=shape, lone_effect=1, ess_tail=100)


def twins_with_moves(moves):
    x = noise(4, 200, 1)
    x[:2, :, 0] = np.maximum(np.arange(200) - 199 + moves, 0)
    return evidence_of(x)


def spanning(steps):
    return evidence_of(1 + np.round(steps * stats.norm.cdf(noise(4, 100, 1))) * 2.0**-52)


def spanning_single(steps):
    return evidence_of(
        np.float32(1 + np.round(steps * stats.norm.cdf(noise(4, 100, 1))) * 2.0**-23)
    )


def among_constants(p_value):
    evidence = rhat_at(p_value, variables=80)
    return replace(evidence, varying=np.arange(80)[None] == 0)


def starting(p_value):
    return forged(start_effect=1, start_chi_square=stats.chi2.isf(p_value, 4))


def rare(where, p_value, draws):
    return forged(**{f"{where}_effect": 1, f"{where}_rarity": np.log(draws / p_value)})


def joint_t(test, p_value, chains=4):
    """Each half of a chain has five batches, and so four degrees of freedom."""
    t = stats.t.isf(p_value, 8 * chains) * np.sqrt(1.2)
    if test == "spread":
        return forged(chains, parts={"spread": joint.Spread(np.array([t]), np.ones((1, 1)))})
    return forged(chains, whole={f"{test}_t": t})


def stalled_for(length):
    x = noise(4, 2000, 1)
    x[0, 100 : 100 + length] = 0.5
    return evidence_of(x)


def stuck(draws=1000, share=0):
    return forged(draws=draws, constant_chains=1, has_varied_chain=1, stuck_value_share=share)


def cut_row(factor, **figures):
    return forged(cut_lowest=0, cut_highest=4 * factor, cut_non_finite=0, **figures)


def cut_to(length, **facts):
    source = Provenance(chain_lengths=(length, 1000, 1000, 1000), **facts)
    return forged(others={"provenance": source})


def accepting(rate):
    return forged(others={"acceptance": np.full((1, 4), rate)})


def diverging(at_an_end=0, count=4, energy_rank=None, variables=1):
    """Some of the divergences lie at the low end of a variable, and the others at its centre."""
    x = noise(4, 5000, variables)
    order, flags = np.argsort(x[:, :, 0], axis=None), np.zeros(20_000, bool)
    flags[order[:at_an_end]] = flags[order[10_000 : 10_000 + count - at_an_end]] = True
    recorded = {"divergent": flags}
    if energy_rank:
        ranks = np.random.default_rng(1).permutation(20_000) / 20_000
        recorded["energy"] = np.where(flags, energy_rank, ranks)
    return evidence_of(Draws(x, stats={k: v.reshape(4, -1) for k, v in recorded.items()}))


def echoing(echo, error=0.01):
    return forged(1, parts={"echo": joint.Echo(np.array([echo]), np.array([9]), error)})


def nested(chains, draws):
    """A lone odd chain, which only the tests for long chains see."""
    x = noise(chains, draws, 1)
    x[0] *= 5
    return evidence_of(x, superchains=2)


def alike(p_value):
    base = healthy(8, superchains=2)
    return replace(base, nesting=replace(base.nesting, chance_of_likeness=np.array([[p_value]])))


def just_above_warning(time):
    """An R-hat of 1.0101 has a chi-square of 78 / time. The fit is too large to fail for it."""
    constant = {"time_bulk": np.nan, "time_folded": np.nan}
    return forged(variables=100, rhat=1.0101, time_bulk=time, rest=constant)


# Each line: what is looked for, evidence that just raises it, and evidence that just does not.
BOUNDARIES = [
    # The tolerance is 1 + 500 * 0.02^2, and the noise in the time costs another 1%.
    ("high_rhat fail", lambda: rhat_at(0.0025, 1.25), lambda: rhat_at(0.0025, 1.17)),
    # For the shape it is 1 + 1000 * 0.02^2 * 2 / pi, and the noise costs 2%.
    ("high_rhat_inf fail", lambda: shape_at(1.3), lambda: shape_at(1.26)),
    ("slight_disagreement warn", lambda: rhat_at(0.017), lambda: rhat_at(0.023)),
    # Chi-squares of 78 / 4.7 and 78 / 5.6 have the chances 1 / 50 and 1 / 19.
    ("rhat_by_chance warn", lambda: just_above_warning(4.7), lambda: just_above_warning(5.6)),
    ("slight_disagreement warn", lambda: among_constants(0.0015), lambda: among_constants(0.0024)),
    ("all_constant fail", lambda: spanning_single(8), lambda: spanning_single(9)),
    # Half of 3% of alpha goes to seven lengths of start, and half to the first draws.
    ("initial_transient fail", lambda: starting(2e-5), lambda: starting(2.3e-5)),
    ("initial_transient fail", lambda: rare("start", 1.3e-4, 4), lambda: rare("start", 1.7e-4, 4)),
    ("wild_end fail", lambda: rare("end", 0.9e-4, 4), lambda: rare("end", 1.1e-4, 4)),
    ("wild_draw warn", lambda: rare("lone", 0.009, 4000), lambda: rare("lone", 0.011, 4000)),
    ("slow_combination fail", lambda: joint_t("spread", 6e-4), lambda: joint_t("spread", 8e-4)),
    ("slow_combination fail", lambda: joint_t("shift", 6e-4), lambda: joint_t("shift", 8e-4)),
    (
        "slow_combination fail",
        lambda: joint_t("shift", 6.5e-4, chains=2),
        lambda: joint_t("shift", 7.5e-4, chains=2),
    ),
    (
        "unequal_correlation fail",
        lambda: joint_t("correlation", 6e-4),
        lambda: joint_t("correlation", 8e-4),
    ),
    ("few_chains warn", lambda: forged(3), lambda: forged(4)),
    ("identical_chains fail", lambda: twins_with_moves(32), lambda: twins_with_moves(31)),
    ("unequal_chains fail", lambda: cut_to(899), lambda: cut_to(900)),
    (
        "unequal_chains fail",
        lambda: cut_to(499, has_free_lengths=True),
        lambda: cut_to(500, has_free_lengths=True),
    ),
    ("high_rhat fail", lambda: forged(15, rhat=1.06), lambda: forged(16, rhat=1.06)),
    (
        "short_chains fail",
        lambda: forged(16, rhat=1.06, time_bulk=101),
        lambda: forged(16, rhat=1.06, time_bulk=100),
    ),
    ("low_ess fail", lambda: with_low_ess(390, 249), lambda: with_low_ess(390, 250)),
    ("low_ess fail", lambda: with_low_ess([390] * 3, 2000), lambda: with_low_ess([390] * 2, 2000)),
    ("low_ess fail", lambda: with_low_ess(266), lambda: with_low_ess(267)),
    # 1000^-0.1 is a half.
    ("low_ess fail", lambda: with_low_ess(345, rest=700), lambda: with_low_ess(355, rest=700)),
    (
        "low_ess fail",
        lambda: with_low_ess(390, step_time=10.1),
        lambda: with_low_ess(390, step_time=9.9),
    ),
    ("low_ess fail", lambda: after_ten_lower(610), lambda: after_ten_lower(590)),
    # A tail of 30 draws gives k an error of 1.25 / sqrt(30), and 0.25 + 1.405 errors is 0.571.
    ("heavy_tails warn", lambda: heavy(0.575), lambda: heavy(0.565)),
    (
        "too_few_draws fail",
        lambda: evidence_of(noise(4, 11, 1)),
        lambda: evidence_of(noise(4, 12, 1)),
    ),
    (
        "axis_order warn",
        lambda: evidence_of(as_draws(noise(121, 12))),
        lambda: evidence_of(as_draws(noise(120, 12))),
    ),
    ("all_constant fail", lambda: spanning(60), lambda: spanning(70)),
    ("stuck_chain fail", lambda: stuck(draws=100), lambda: stuck(draws=99)),
    ("stuck_chain fail", lambda: stuck(share=0.49), lambda: stuck(share=0.51)),
    ("stalled_chain fail", lambda: stalled_for(201), lambda: stalled_for(199)),
    (
        "initial_transient fail",
        lambda: forged(start_effect=0.021, start_chi_square=99),
        lambda: forged(start_effect=0.019, start_chi_square=99),
    ),
    (
        "wild_end fail",
        lambda: forged(end_effect=0.051, end_rarity=99),
        lambda: forged(end_effect=0.049, end_rarity=99),
    ),
    # The index is log(4 / 2) / log(400), and e to 12 times that is 4.0.
    ("wild_end fail", lambda: cut_row(4.1), lambda: cut_row(3.9)),
    ("wild_end fail", lambda: cut_row(3.4, q5=-4), lambda: cut_row(3.2, q5=-4)),
    (
        "heavy_tails warn",
        lambda: forged(pareto_both=0.9, lone_effect=0.011),
        lambda: forged(pareto_both=0.9, lone_effect=0.009),
    ),
    (
        "slow_combination fail",
        lambda: forged(whole={"slow_ess": 99}),
        lambda: forged(whole={"slow_ess": 101}),
    ),
    (
        "slow_combination fail",
        lambda: forged(whole={"shift_t": 9}, time_bulk=45),
        lambda: forged(whole={"shift_t": 9}, time_bulk=46),
    ),
    (
        "dependent_chains fail",
        lambda: forged(whole={"lockstep": 0.13, "lockstep_t": 99}),
        lambda: forged(whole={"lockstep": 0.12, "lockstep_t": 99}),
    ),
    (
        "dependent_chains fail",
        lambda: forged(whole={"lockstep": 0.9, "lockstep_t": 8.1}),
        lambda: forged(whole={"lockstep": 0.9, "lockstep_t": 7.9}),
    ),
    ("interleaved_chains fail", lambda: echoing(0.16), lambda: echoing(0.14)),
    ("interleaved_chains fail", lambda: echoing(0.31, 0.05), lambda: echoing(0.29, 0.05)),
    ("high_rhat fail", lambda: nested(8, 100), lambda: nested(8, 99)),
    ("high_rhat fail", lambda: nested(32, 200), lambda: nested(34, 200)),
    ("identical_superchains fail", lambda: alike(0.9e-6), lambda: alike(1.1e-6)),
    # Two of two at either end of one of 5 or 7 variables have the chances 0.025 and 0.035.
    (
        "divergences fail",
        lambda: diverging(2, 2, variables=5),
        lambda: diverging(2, 2, variables=7),
    ),
    ("divergences fail", lambda: diverging(10, 20), lambda: diverging(9, 20)),
    ("divergences fail", lambda: diverging(0, 1, 0.027), lambda: diverging(0, 1, 0.033)),
    ("divergences fail", lambda: diverging(0, 20, 0.14), lambda: diverging(0, 20, 0.16)),
    ("low_acceptance warn", lambda: accepting(0.09), lambda: accepting(0.11)),
    ("high_acceptance warn", lambda: accepting(0.61), lambda: accepting(0.59)),
]


def is_raised(wanted, evidence):
    return wanted in {f"{a.code} {a.severity(False)}" for a in alarms(evidence) if a.is_raised}


@pytest.fixture(autouse=True)
def _forget_what_the_constants_gave():
    for cached in (_plan, chance.tests_of_agreement):
        cached.cache_clear()
    yield
    for cached in (_plan, chance.tests_of_agreement):
        cached.cache_clear()


def holds(wanted, raising, calm):
    return is_raised(wanted, raising()) and not is_raised(wanted, calm())


@pytest.mark.parametrize(("wanted", "raising", "calm"), BOUNDARIES)
def test_a_rule_turns_where_the_manual_says(wanted, raising, calm):
    assert is_raised(wanted, raising())
    assert not is_raised(wanted, calm())


def test_a_high_rhat_is_put_down_to_chance_only_where_chance_explains_it():
    def message(time):
        (alarm,) = (a for a in alarms(just_above_warning(time)) if a.is_raised)
        return alarm.words().message

    assert "seldom does that, in 1 variable (up to 1.010; under 0.1 expected)" in message(4.7)
    # A chi-square of 78 / 12 has the chance 0.48.
    assert "within chance, in 1 variable (up to 1.010; about 0.5 expected)" in message(12)


@pytest.mark.parametrize("factor", [0.5, 2])
@pytest.mark.parametrize("name", TUNING._fields)
def test_no_constant_can_be_doubled_or_halved_unnoticed(name, factor, monkeypatch):
    monkeypatch.setattr(type(TUNING), name, getattr(TUNING, name) * factor)
    assert not all(holds(*boundary) for boundary in BOUNDARIES)


@pytest.mark.parametrize("mode", SHARES)
def test_the_tests_of_each_mode_share_alpha(mode):
    shares = dict(SHARES[mode])
    assert (shares.pop("rstar"), shares.pop("dependence")) == (0.25, 0.25)
    assert sum(shares.values()) == pytest.approx(1, abs=1e-9)


def test_the_default_limits_are_those_of_the_manual():
    limits = Limits()
    assert (limits.min_ess, limits.rhat_fail, limits.rhat_warn) == (400, 1.05, 1.01)
    assert (limits.alpha, limits.min_ebfmi, limits.max_pareto_k) == (0.01, 0.3, 0.5)
    assert limits.divergences_allowed(4000) == 4


def test_the_joint_sample_has_the_size_that_the_manual_gives():
    assert (joint.has_batches(175), joint.has_batches(176)) == (False, True)
    assert [joint.thinned(noise(1, n, 1)).shape[1] for n in (400, 401, 8000)] == [400, 201, 400]
    sizes = [(4, 1000), (1, 400), (1024, 128)]
    assert [joint.sample_width(*size) for size in sizes] == [100, 50, 16]


def test_the_echo_is_sought_in_the_last_16384_draws_of_the_two_variables_that_drift_most():
    x = noise(1, 20_000, 4) + np.linspace(0, [0.2, 2, 0, 1], 20_000)
    ends = np.quantile(x[0][:, [1, 3]], [0.05, 0.95], axis=0)
    found = evidence_of(x).joint.echo
    assert (*found.rise, *found.lag) == pytest.approx(twins.echo(x[0, -16_384:][:, [1, 3]], *ends))
    assert found.error == 1 / 128


def test_no_warning_takes_more_than_half_of_all_fits():
    assert (chance.warning_level(0.06), chance.warning_level(0.2)) == pytest.approx((0.48, 0.5))


def test_superchains_are_tested_at_the_levels_and_tolerance_of_the_manual():
    x, ids = noise(64, 10, 1), np.arange(64) // 16
    nesting = evidence_of(x, superchains=4).nesting
    public = mixwell.rhat_nested_test(x, ids, rank=True, alpha=0.0072, tolerance=1e-4)
    assert nesting.limit[0] == pytest.approx(public.limit, rel=1e-9)
    # Two views, each with two sides, share the level.
    drift = np.abs(nested_figures(Draws(x), ids, True, 1).drift).max()
    assert nesting.drift_surprise[0] == pytest.approx(drift / stats.t.isf(0.00239 / 4, 63))


def test_a_test_cannot_pass_on_fewer_than_100_effective_draws():
    assert [outcome_of(0.5, 0.05, ess) for ess in (99, 100)] == ["inconclusive", "pass"]
