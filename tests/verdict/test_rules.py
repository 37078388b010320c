"""Each finding appears for its own fault."""

import numpy as np
import pytest

import mixwell
from mixwell import Draws, Provenance
from support.chains import ar1
from support.faults import SHAPE_FAULTS
from support.reference import core_cases


@pytest.fixture
def x():
    return np.random.default_rng(3).normal(size=(4, 1000, 3))


def found(values, **options):
    report = mixwell.diagnose(values, **options)
    return {(finding.code, finding.severity): finding for finding in report.findings}


def test_healthy_draws_have_no_findings(x):
    assert found(x) == {}


def test_a_constant_is_listed_apart_and_hides_nothing(x):
    x[:, :, 0] = 1
    assert mixwell.diagnose(x).ok
    x[0, :, 2] += 1
    report = mixwell.diagnose(x)
    assert (report.ok, report.constant, report.worst()) == (False, ("x[0]",), ["x[2]", "x[1]"])


@pytest.mark.parametrize("chains", [1, 4])
def test_a_fit_in_which_nothing_moves_fails(chains):
    assert ("all_constant", "fail") in found(np.ones((chains, 500, 2)))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_non_finite_draw_fails(x, bad):
    x[3, 999, 1] = bad
    assert found(x)["non_finite", "fail"].variables == ("x[1]",)


@pytest.mark.parametrize("draws", [1, 2, 3, 4, 11])
def test_too_few_draws_fail_whatever_the_limits(x, draws):
    assert ("too_few_draws", "fail") in found(x[:, :draws], min_ess=0, rhat_fail=100)


def test_an_undefined_diagnostic_fails():
    only_a_middle_draw_differs = np.zeros((4, 1001))
    only_a_middle_draw_differs[0, 500] = 1
    assert ("undefined", "fail") in found(only_a_middle_draw_differs)


def test_identical_chains_fail(x):
    assert "1=2=3=4" in found(x[[0, 0, 0, 0]])["identical_chains", "fail"].message


def test_chains_that_merge_fail_too(x):
    x[3, 200:] = x[1, 200:]
    assert "(2=4)" in found(x)["identical_chains", "fail"].message


def test_short_discrete_chains_that_agree_by_chance_are_not_identical():
    flips = np.random.default_rng(0).random((1024, 16, 1)) < 0.5
    assert ("identical_chains", "fail") not in found(flips)


def test_chains_must_agree_in_every_variable_to_be_identical(x):
    assert ("identical_chains", "fail") not in found({"a": x[[0, 0, 1, 2]], "b": x})


@pytest.mark.parametrize("case", ["stuck_chain", "stuck_1_of_100", "constant_each_4"])
def test_a_stuck_chain_fails_and_is_named(case):
    values = core_cases()[case]
    first_stuck = np.flatnonzero(np.ptp(values, axis=1) == 0)[0] + 1
    assert found(values)["stuck_chain", "fail"].message.startswith(f"Chain {first_stuck} ")


def test_a_chain_that_misses_a_rare_event_is_no_fault():
    events = np.zeros((4, 1000))
    events[0, 100], events[1, 700] = 1, 1
    assert found(events) == {}


def test_rhat_above_the_hard_limit_fails_even_if_chance_explains_it():
    short = ar1(np.random.default_rng(2), 0.9, (4, 100))
    assert mixwell.rhat(short) > 1.05
    assert "the limit is 1.05" in found(short, alpha=1e-300, min_ess=0)["high_rhat", "fail"].message


def test_a_difference_in_shape_alone_fails(x):
    values = SHAPE_FAULTS["normal and uniform"](x[:, :, 0])
    assert mixwell.rhat(values) < 1.01
    assert list(found(values)) == [("high_rhat_inf", "fail")]


def test_low_ess_says_how_many_draws_it_takes():
    slow = ar1(np.random.default_rng(6), 0.9, (4, 1000))
    report = mixwell.diagnose(slow)
    assert f"{report.suggested_draws:,} draws" in found(slow)["low_ess", "fail"].advice
    assert 1.4 < report.suggested_draws / (1000 + report.draws_needed(400)) < 2
    assert ("low_ess", "fail") not in found(slow, min_ess=50)


def test_a_good_bulk_ess_does_not_excuse_a_poor_tail_ess():
    antithetic = ar1(np.random.default_rng(0), -0.97, (4, 1000))
    assert "tail ESS" in found(antithetic)["low_ess", "fail"].message


def test_heavy_tails_warn_and_fail_if_strict():
    assert list(found(core_cases()["cauchy"])) == [("heavy_tails", "warn")]
    assert not mixwell.diagnose(core_cases()["cauchy"], strict=True).ok


def test_the_chain_count_warns_or_is_required(x):
    assert list(found(x[:3])) == [("few_chains", "warn")]
    assert list(found(x[:3], chains=4)) == [("chain_count", "fail")]


def test_swapped_axes_are_pointed_out(x):
    assert ("axis_order", "warn") in found(x.swapaxes(0, 1))


@pytest.mark.parametrize(
    ("count", "options", "severity"),
    [
        (4, {}, "warn"),
        (5, {}, "fail"),
        (1, {"max_divergences": 0}, "fail"),
        (1, {"strict": True}, "fail"),
        (9, {"max_divergences": "9"}, "warn"),
        (28, {"max_divergences": "0.7%"}, "warn"),
        (29, {"max_divergences": "0.7%"}, "fail"),
    ],
)
def test_a_few_divergences_warn_and_more_fail(x, count, options, severity):
    divergent = np.zeros((4, 1000), bool)
    divergent[2, :count] = True
    draws = Draws(x, stats={"divergent": divergent})
    report = mixwell.diagnose(draws, **options)
    (finding,) = report.findings
    assert (finding.code, finding.severity) == ("divergences", severity)
    assert (finding.value, finding.chains) == (count, (3,))
    assert (f"with {count} divergence" in report.headline()) == report.ok
    assert found(draws, burnin=count) == {}


def test_tree_depth_and_energy_warn(x):
    stats = {"tree_depth": np.full((4, 1000), 10), "energy": x[:, :, 0].cumsum(axis=1)}
    draws = Draws(x, stats=stats, provenance=Provenance(max_tree_depth=10))
    assert list(found(draws)) == [("tree_depth", "warn"), ("low_ebfmi", "warn")]
    assert "they were not checked" in mixwell.diagnose(draws).notes[0]


@pytest.mark.parametrize(
    ("provenance", "finding"),
    [
        (Provenance(incomplete=("a.csv ends in line 9",)), ("incomplete", "fail")),
        (Provenance(chain_lengths=(1000, 1200, 1000, 1000)), ("unequal_chains", "fail")),
        (Provenance(dependent_walkers=True), ("dependent_walkers", "warn")),
    ],
)
def test_what_the_reader_saw_reaches_the_verdict(x, provenance, finding):
    assert list(found(Draws(x, provenance=provenance))) == [finding]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_ess": np.nan}, "min_ess is nan"),
        ({"alpha": 0}, "alpha is 0"),
        ({"chains": 0}, "chains is 0"),
        ({"max_divergences": 0.01}, "max_divergences is 0.01"),
        ({"ess": 100}, "no limit 'ess'"),
        ({"exclude": "x"}, "leave no variable"),
    ],
)
def test_bad_options_are_refused(x, options, message):
    with pytest.raises(mixwell.InputError, match=message):
        mixwell.diagnose(x, **options)


@pytest.mark.parametrize("last", [10.0 ** np.arange(2, 7), np.full(5, -100)])
def test_a_blow_up_or_unfilled_rows_at_the_end_fail(x, last):
    x[:, -5:, 1] = last
    assert found(x)["wild_end", "fail"].variables == ("x[1]",)


def test_heavy_tails_are_not_taken_for_a_wild_end():
    fits = np.random.default_rng(0).standard_cauchy(size=(100, 4, 500))
    assert not any(("wild_end", "fail") in found(fit) for fit in fits)


def test_interleaved_chains_read_as_one_fail(x):
    x[3] += 2
    table = {"run": np.tile([1, 2, 3, 4], 1000), "a": x[:, :, 0].T.ravel()}
    assert mixwell.rhat(table["a"]) < 1.01
    assert found(table)["interleaved_chains", "fail"].variables == ("run",)
    assert ("interleaved_chains", "fail") not in found(x[0, :, 0] > 0)


@pytest.mark.parametrize(
    ("draw", "expected"),
    [(0, ("initial_transient", "fail")), (500, ("wild_draw", "warn")), (-1, ("wild_end", "fail"))],
)
@pytest.mark.parametrize("value", [100, -1e300])
def test_one_wild_draw_fails_at_either_end_and_warns_elsewhere(x, draw, expected, value):
    x[2, draw, 1] = value
    assert found(x)[expected].variables == ("x[1]",)
    assert mixwell.diagnose(x).ok == (expected[1] == "warn")


def test_a_difference_too_small_to_matter_passes_however_long_the_run():
    x = np.random.default_rng(0).normal(size=(4, 100_000, 2))
    x[0] += 0.03
    assert list(found(x)) == [("slight_disagreement", "warn")]
    x[0] += 0.12
    assert ("high_rhat", "fail") in found(x)


@pytest.mark.parametrize(("dtype", "step"), [(np.float64, 2.0**-52), (np.float32, 2.0**-23)])
def test_rounding_error_and_a_constant_infinity_are_constant(x, dtype, step):
    x[:, :, 0] = 1 + step * np.round(2 * np.sin(np.arange(1000) / 200) + [[0], [1], [0], [-1]])
    x[:, :, 1] = -np.inf
    report = mixwell.diagnose(x.astype(dtype))
    assert (report.findings, report.constant) == ((), ("x[0]", "x[1]"))
    assert report.worst_figures.max_rhat == report.summary["rhat"][2]


def test_large_whole_numbers_are_not_taken_for_rounding_error(x):
    x[:, :, 0] = 1e7 + (x[:, :, 0] > 0) + [[2], [0], [0], [0]]
    assert not mixwell.diagnose(x).ok


def test_in_stan_output_a_non_finite_derived_quantity_only_warns(x):
    def stan():
        return Draws(x, ["lp__", "mu", "ratio"], provenance=Provenance(sampler="stan"))

    x[0, 7:10, 2] = np.inf
    assert found(stan())["non_finite", "warn"].value == 3
    assert ("non_finite", "fail") in found(stan(), variables="ratio")
    x[0, 7, 0] = np.nan
    assert ("non_finite", "fail") in found(stan())


@pytest.mark.parametrize(
    ("value", "divergent", "expected"),
    [(1, 0, []), (np.nan, 0, ["non_finite"]), (1e3, 0, ["wild_end"]), (1, 1, ["divergences"])],
)
def test_rows_beyond_the_shortest_chain_hide_no_fault(x, value, divergent, expected):
    rows = x[:1, :50].copy()
    rows[0, 20, 1] = value
    draws = Draws(
        x,
        stats={"divergent": np.zeros((4, 1000))},
        provenance=Provenance(chain_lengths=(1000, 1000, 1050, 1000)),
        surplus={2: Draws(rows, stats={"divergent": np.full((1, 50), divergent)})},
    )
    assert list(found(draws)) == [
        *((code, "fail") for code in expected),
        ("unequal_chains", "warn"),
    ]


def test_a_planned_count_of_chains_yields_to_the_users(x):
    draws = Draws(x, provenance=Provenance(planned_chains=5))
    assert found(draws)["chain_count", "fail"].limit == 5
    assert found(draws, chains=4) == {}


def test_importance_weights_set_the_estimates_and_fail_when_heavy(x):
    first = x[:, :, 0]
    report = mixwell.diagnose(x, log_weights=0.5 * first)
    assert report.ok
    assert abs(report.summary["mean"][0] - 0.5) < 4 * report.summary["mcse_mean"][0]
    finding = mixwell.diagnose(x, log_weights=4 * first).findings[0]
    assert (finding.code, finding.value > finding.limit) == ("heavy_weights", True)


def test_strict_makes_the_usual_limits_absolute():
    x = ar1(np.random.default_rng(0), 0.7, (32, 250, 10))
    assert found(x) == {}
    assert ("rhat_by_chance", "fail") in found(x, strict=True)
