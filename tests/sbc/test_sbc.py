import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mixwell
from bench.sbc import SAMPLERS
from bench.sbc import study as simulated
from mixwell import Draws, InputError, sbc
from mixwell.sbc._ranks import Ranked
from mixwell.sbc._tally import Tally


def study(seed=0, fits=200, variables=1, scale=1.0, shift=0.0, draws=150):
    """mu ~ N(0, 1) and y ~ N(mu, 1), so the posterior is N(y / 2, 1 / 2)."""
    rng = np.random.default_rng(seed)
    mu = rng.normal(size=(fits, variables))
    centre = rng.normal(mu)[:, None, None] / 2
    noise = rng.normal(size=(fits, 4, draws, variables))
    return centre + (scale * noise + shift) * np.sqrt(1 / 2), mu


def shuffled_grid(*shape):
    values = np.random.default_rng(0).permutation(4000).reshape(4, 1000)
    return np.broadcast_to(values.reshape(4, 1000, *[1] * len(shape)), (4, 1000, *shape))


def test_a_rank_counts_the_evenly_spaced_draws_below_the_truth():
    x = shuffled_grid()
    thinned = x.ravel()[[500, 1500, 2500, 3500]]
    for truth in (-1, 999.5, 2000.5, 3100.5, 5000):
        assert sbc.ranks(x, truth, levels=5) == (thinned < truth).sum()


def test_ranks_take_the_form_of_the_truth():
    truth = np.array([[-1, 5000, -1], [5000, 5000, -1]])
    expected = np.where(truth > 0, 99, 0)
    np.testing.assert_array_equal(sbc.ranks(shuffled_grid(2, 3), truth), expected)
    found = sbc.ranks({"a": shuffled_grid(), "b": {"m": shuffled_grid(2, 3)}}, {"b": {"m": truth}})
    assert list(found) == ["b/m"]
    np.testing.assert_array_equal(found["b/m"], expected)


@pytest.mark.parametrize(
    "names",
    [
        [f"m[{row},{column}]" for column in range(1, 12) for row in (1, 2)],
        sorted(f"m[{row},{column}]" for row in (1, 2) for column in range(1, 12)),
    ],
    ids=["as Stan orders them", "alphabetical"],
)
def test_elements_are_matched_by_index_and_not_by_order(names):
    truth = np.full((2, 11), -1)
    truth[1, 9] = 5000
    x = shuffled_grid(22) + [9000 * (name != "m[2,10]") for name in names]
    truth = np.where(truth > 0, 4500, 20_000)
    assert (sbc.ranks(Draws(x, names), {"m": truth})["m"] == 99).all()
    assert sbc.ranks(Draws(x, names), {"m": np.full((2, 11), 4500)})["m"].nonzero() == ([1], [9])


def uniform_p(ranks, bins=10):
    return stats.chisquare(np.bincount((ranks * bins // 100).astype(int), minlength=bins)).pvalue


def test_ties_are_split_so_that_a_discrete_variable_has_uniform_ranks():
    rng = np.random.default_rng(0)
    x, truth = rng.random((4, 200, 2000)) < 0.2, rng.random(2000) < 0.2
    assert uniform_p(sbc.ranks(x, truth, seed=1)) > 1e-3


def test_few_effective_draws_give_a_warning_and_ranks_that_are_still_uniform():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4, 4, 4000)).repeat(25, axis=1)
    with pytest.warns(UserWarning, match="fewer than 99 effective draws"):
        ranks = sbc.ranks(x, rng.normal(size=4000), seed=1)
    assert uniform_p(ranks, 50) > 1e-3


def test_a_constant_equals_its_truth_up_to_rounding_and_nan_spoils_only_itself():
    x = np.stack([np.full((4, 200), 0.333333)] * 300 + [np.full((4, 200), np.nan)], axis=-1)
    with pytest.warns(UserWarning, match=r"x\[300\]"):
        ranks = sbc.ranks(x, np.full(301, 1 / 3), seed=0)
    assert np.isnan(ranks[-1])
    assert uniform_p(ranks[:-1]) > 1e-3


@pytest.mark.slow
def test_a_right_sampler_passes_with_the_coverage_and_errors_of_theory():
    fits, truths = study(variables=2)
    result = sbc.check(fits, truths)
    assert (bool(result), result.outcome, result.problems) == (True, "pass", {})
    theory = {"coverage_50": 0.5, "coverage_90": 0.9, "bias": 0, "z_mean": 0, "z_sd": 1}
    for name, value in theory.items():
        assert (abs(result[name] - value) < 4 * result[f"{name}_se"]).all()
    errors = fits.mean(axis=(1, 2)) - truths
    np.testing.assert_allclose(result["bias"], errors.mean(axis=0))
    np.testing.assert_allclose(result["bias_se"], stats.sem(errors))
    below = (fits < truths[:, None, None]).mean(axis=(1, 2))
    np.testing.assert_allclose(result["coverage_95"], (abs(below - 0.5) <= 0.475).mean(axis=0))
    assert result.tests["x[0]"].alpha == mixwell.Limits().alpha / 2
    assert list(result.to_pandas().index) == ["x[0]", "x[1]"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"scale": 0.6}, "is too narrow;"),
        ({"scale": 1.7}, "is too wide;"),
        ({"shift": 0.5}, "is too high by 0."),
        ({"shift": -3}, "is too low by "),
    ],
)
def test_a_wrong_posterior_fails_in_words(fault, words):
    result = sbc.check(*study(**fault))
    assert (bool(result), result.outcome) == (False, "fail")
    assert words in result.problems["x[0]"]
    assert " and " not in result.problems["x[0]"]
    assert words in repr(result)


def test_every_form_of_a_study_gives_the_same_ranks():
    fits, truths = study(fits=4)
    x, mu = fits[..., 0], truths[:, 0]
    expected = sbc.check(x, mu).ranks
    forms = [
        ({"mu": x}, {"mu": mu}),
        (({"mu": fit, "other": fit} for fit in x), [{"mu": value} for value in mu]),
        ([Draws(fit, ["mu"]) for fit in x], pd.DataFrame({"mu": mu})),
    ]
    for form in forms:
        np.testing.assert_array_equal(sbc.check(*form).ranks, expected)


def test_a_padded_fit_is_ranked_alike_in_a_stack_and_in_a_list():
    fits, truths = study(fits=4)
    fits[2, :, -50:] = np.nan
    stacked, listed = sbc.check(fits, truths), sbc.check(list(fits), truths)
    assert np.isfinite(stacked.ranks).all()
    np.testing.assert_array_equal(stacked.ranks, listed.ranks)
    assert repr(stacked) == repr(listed)


@pytest.mark.slow
def test_a_study_that_could_not_show_a_fault_is_no_pass():
    fits, truths = study(fits=60)
    assert "at least 50 fits" in sbc.check(fits[:20], truths[:20]).notes[0]
    same = sbc.check(fits, np.zeros((60, 1)))
    assert (same.outcome, same.tests, "the same truth" in same.notes[0]) == (
        "inconclusive",
        {},
        True,
    )
    fits[:10] = fits[:10, :, :3].repeat(50, axis=2)
    sticky = sbc.check(fits, truths)
    assert (sticky.outcome, sticky["short_fits"], len(sticky.ranks)) == ("inconclusive", [10], 60)
    assert sticky.converged.tolist() == [mixwell.diagnose(fit).ok for fit in fits]
    assert not sticky.converged[:10].any()


def test_burn_in_is_dropped_and_short_chains_are_ranked_by_their_nested_ess():
    fits, truths = study(fits=3)
    started = np.concatenate([fits + 100, fits], axis=2)
    expected = sbc.check(fits, truths).ranks
    for form in (started, list(started)):
        np.testing.assert_array_equal(sbc.check(form, truths, burnin="50%").ranks, expected)
    short = fits.reshape(3, 300, 2, 1)
    assert sbc.check(short, truths)["short_fits"] == [3]
    assert sbc.check(short, truths, superchains=10)["short_fits"] == [0]


def test_fits_that_share_their_truths_are_pointed_out():
    fits, truths = study(fits=3)
    twice = sbc.check(np.concatenate([fits, fits]), np.concatenate([truths, truths]))
    assert "The truths of x[0] repeat" in repr(twice)
    assert "repeat" not in repr(sbc.check(fits, truths))


def exact_fits(truth, rng, scale=1.0):
    """The posterior under a standard normal prior, given one observation of variance 1."""
    noise = rng.normal(size=(len(truth), 4, 150))
    return rng.normal(truth)[:, None, None] / 2 + scale * noise * np.sqrt(1 / 2)


@pytest.mark.parametrize("design", ["whole numbers", "fine grid", "many at one value"])
def test_truths_on_a_grid_never_condemn_a_right_posterior(design):
    rng = np.random.default_rng(0)
    truth = {
        "whole numbers": np.repeat([0.0, 3.0], 100),
        "fine grid": np.tile(np.linspace(1, 3, 50), 4),
        "many at one value": np.append(np.full(50, 3.0), rng.normal(size=150)),
    }[design]
    result = sbc.check({"mu": exact_fits(truth, rng)}, {"mu": truth})
    assert (result.outcome, result.problems) == ("inconclusive", {})
    assert "The truths of mu repeat" in result.notes[0]


def test_one_chosen_truth_voids_the_tests_of_the_other_variables():
    fits, truths = study(variables=2, scale=0.5)
    truths[:, 1] = 1
    assert sbc.check(fits, truths).outcome == "inconclusive"
    fits[..., 1] = 1
    assert list(sbc.check(fits, truths).problems) == ["x[0]"]


@pytest.mark.parametrize(("chance", "outcome"), [(0.3, "pass"), (0.7, "fail")])
def test_rounded_and_discrete_truths_from_the_prior_are_still_tested(chance, outcome):
    rng = np.random.default_rng(1)
    mu = rng.normal(size=200)
    fits = {"mu": exact_fits(mu, rng), "z": rng.random((200, 4, 150)) < chance}
    assert sbc.check(fits, {"mu": mu.round(2), "z": rng.random(200) < 0.3}).outcome == outcome


def test_copies_are_found_in_a_study_too_large_to_hold():
    truth = np.random.default_rng(0).normal(size=(30_000, 20))
    for copies, is_tested in [(1, True), (2, False)]:
        tally = Tally(list("abcdefghijklmnopqrst"), 100, fixed=False)
        for part in np.split(np.tile(truth, (copies, 1)), 30):
            zeros = np.zeros_like(part)
            tally.add(Ranked(tally.names, part, *[zeros] * 3, zeros + 1, *[zeros] * 4))
        tally.close()
        assert tally.is_tested.tolist() == [is_tested] * 20


def test_fits_without_a_rank_are_no_pass():
    fits, truths = study()
    fits[:19] = np.nan
    result = sbc.check(fits, truths)
    assert result.outcome == "inconclusive"
    assert "no rank of x[0] in up to 19 fits" in result.notes[0]


def test_fixed_truths_give_bias_and_no_test():
    fits, truths = study(fits=10, shift=5)
    result = sbc.check(fits, truths, fixed=True)
    assert (result.outcome, result.tests, result["coverage_90"]) == ("inconclusive", {}, [0])
    assert abs(result["bias"] - 5 * np.sqrt(1 / 2)) < 4 * result["bias_se"]


GOOD = {"mu": 0.0, "theta": [0.0, 1.0]}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"mu": 0.0}, r"fit 1 has no truth for theta\[0\], theta\[1\], but fit 0 has"),
        (GOOD | {"mu": None}, "fit 1: the truth of mu is missing"),
        (GOOD | {"theta": [1, 2, 3]}, r"fit 1: the truth of theta has shape \(3,\), but .*\(2,\)"),
        (GOOD | {"theta": [1, np.inf]}, r"fit 1: the truth of theta\[1\] is inf"),
        (GOOD | {"mu": "high"}, "fit 1: the truth of mu is a str"),
        (GOOD | {"tau": 1}, "fit 1: there is a truth for tau, but no such variable"),
        ([0, 1, 2], "fit 1: the variables have names"),
    ],
)
def test_a_bad_truth_is_named_with_its_fit(second, message):
    x, _ = study(fits=2, variables=3)
    with pytest.raises(InputError, match=message):
        sbc.check({"mu": x[..., 0], "theta": x[..., 1:]}, [GOOD, second])


def test_fits_and_truths_must_be_equally_many():
    fits, truths = study(fits=3)
    with pytest.raises(InputError, match="truths ends after 2 fits"):
        sbc.check(fits, truths[:2])
    with pytest.raises(InputError, match="fits ends after 2 fits"):
        sbc.check(fits[:2], truths)


@pytest.mark.slow
def test_the_plot_draws_the_test_of_the_worst_variable_first():
    from matplotlib.figure import Figure

    fits, truths = study(fits=50, variables=3)
    fits[..., 2] += 1
    result = sbc.check(fits, truths)
    ax = mixwell.plot.calibration(result, ax=Figure().add_subplot())
    assert ax.get_title(loc="left") == "x[2]"
    grid = np.arange(101)
    expected = (result.ranks[:, 2, None] < grid).mean(axis=0) - grid / 100
    np.testing.assert_allclose(ax.lines[-1].get_ydata(), expected, atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(SAMPLERS)[1:])
def test_right_samplers_seldom_fail_and_wrong_ones_nearly_always(name):
    rng, is_right = np.random.default_rng(99), "right" in name
    count = 30 if is_right else 5
    failed = sum(simulated(SAMPLERS[name], rng).outcome == "fail" for _ in range(count))
    assert failed <= stats.binom.ppf(0.999, count, 0.01) if is_right else failed == count
