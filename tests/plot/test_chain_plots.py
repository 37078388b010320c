import numpy as np
import pytest
from scipy import stats

import mixwell
from mixwell import plot
from support.chains import ar1
from support.plots import band_limits, curve, key, line, title


@pytest.fixture
def x():
    return ar1(np.random.default_rng(1), 0.5, (4, 400))


def test_trace_draws_every_draw_and_marks_the_divergences(funnel):
    ax = plot.trace(funnel, variables="tau")
    np.testing.assert_array_equal(curve(ax, "3"), [np.arange(1, 1001), funnel["tau"][2]])
    diverged = np.flatnonzero(funnel.stats["divergent"].any(axis=0)) + 1
    np.testing.assert_array_equal(curve(ax, "divergent")[0], diverged)


def test_trace_marks_draws_that_are_not_finite(x):
    x[1, 9], x[3, 99] = np.nan, -np.inf
    assert curve(plot.trace(x), "not finite")[0].tolist() == [10, 100]


def test_a_stuck_chain_is_drawn_thick_and_in_front(x):
    x[2] = 0.1
    lines = plot.trace(x).lines
    assert np.argmax([each.get_zorder() for each in lines]) == 2
    assert np.argmax([each.get_linewidth() for each in lines]) == 2


def test_a_trace_of_a_million_draws_is_small_and_keeps_its_spike():
    x = np.random.default_rng(1).normal(size=(4, 250_000))
    x[2, 123_456] = 40
    ax = plot.trace(x)
    np.testing.assert_allclose(curve(ax, "3")[1], x[2].reshape(250, -1).mean(axis=1), atol=1e-12)
    assert ax.dataLim.y1 == 40
    assert sum(len(each.get_xydata()) for each in ax.lines) == 4 * 250


def test_of_64_chains_the_odd_ones_are_named():
    x = np.random.default_rng(1).normal(size=(64, 300))
    x[40], x[11] = 0, x[11] + 1.5
    ax = plot.trace(x)
    assert key(ax)[:2] == ["chain 41", "12"]
    assert key(ax)[3] == "61 more"
    assert len(ax.collections[0].get_segments()) == 61


@pytest.mark.parametrize("power", [-300, 300])
def test_extreme_values_are_rescaled_and_labelled(x, power):
    ax = plot.trace(x * 10.0**power)
    assert ax.get_ylabel() == f"value / 1e{power}"
    np.testing.assert_allclose(curve(ax, "2")[1], x[1])


def test_rank_histogram_counts_the_pooled_ranks(x):
    ranks = stats.rankdata(x).reshape(x.shape) - 1
    counts = np.array([np.histogram(row, 10, (0, x.size))[0] for row in ranks])
    steps = [patch.get_data() for patch in plot.rank_histogram(x, bins=10).patches]
    heights = np.array([step.values - step.baseline for step in steps[::2]])
    np.testing.assert_allclose(heights / heights.max(), counts / counts.max())
    np.testing.assert_allclose(steps[1].values, heights.mean())


def test_tied_chains_that_agree_follow_the_reference_line():
    bars, reference = plot.rank_histogram(np.tile([0, 0, 0, 1], (4, 50))).patches[:2]
    np.testing.assert_allclose(bars.get_data().values, reference.get_data().values)


def test_ranks_of_many_chains_are_a_map_of_ratios():
    (image,) = plot.rank_histogram(np.arange(8 * 50).reshape(8, 50), bins=8).images
    np.testing.assert_array_equal(image.get_array(), 8 * np.eye(8))


def test_autocorrelation_matches_the_definition(x):
    ax, centred = plot.autocorrelation(x, max_lag=5), x[1] - x[1].mean()
    expected = [centred[: 400 - lag] @ centred[lag:] / (centred @ centred) for lag in range(6)]
    np.testing.assert_allclose(curve(ax, "2"), [range(6), expected])
    assert band_limits(ax, "independent") == pytest.approx((-0.098, 0.098))


def test_quantile_ess_marks_what_is_under_the_limit(funnel):
    ax = plot.ess_quantile(funnel, variables="tau", min_ess=200)
    probs, ess = curve(ax, "ESS")
    np.testing.assert_allclose(ess, [mixwell.ess_quantile(funnel["tau"], p) for p in probs])
    assert curve(ax, "too low")[0].tolist() == probs[ess < 200].tolist() != []
    assert curve(ax, "limit 200")[1].tolist() == [200, 200]


def test_interval_ess_covers_twenty_equal_slices(x):
    expected = [mixwell.ess_interval(x, k / 20, (k + 1) / 20) for k in range(20)]
    middles = np.arange(0.025, 1, 0.05)
    np.testing.assert_allclose(curve(plot.ess_interval(x), "ESS"), [middles, expected])


def test_ess_evolution_uses_ever_longer_starts(x):
    ax, lengths = plot.ess_evolution(x), range(20, 401, 20)
    for label, ess in (("bulk", mixwell.ess_bulk), ("tail", mixwell.ess_tail)):
        np.testing.assert_allclose(curve(ax, label), [lengths, [ess(x[:, :n]) for n in lengths]])


def test_pairs_finds_the_funnel(funnel):
    ax = plot.pairs(funnel)[0]
    assert (ax.get_ylabel(), ax.get_yscale(), ax.get_xlabel()[:5]) == ("tau", "log", "theta")
    diverged = funnel.stats["divergent"] != 0
    expected = [funnel[name][diverged] for name in (ax.get_xlabel(), "tau")]
    np.testing.assert_array_equal(curve(ax, "59 divergent"), expected)


def test_pairs_finds_the_one_variable_in_many_that_explains_the_divergences():
    x = np.random.default_rng(1).normal(size=(4, 500, 300))
    x[:, :, 5], x[:, :, 6] = x[:, :, 123] > 2, 1
    draws = mixwell.Draws(x, stats={"divergent": x[:, :, 123] > 2})
    assert [ax.get_ylabel() for ax in plot.pairs(draws)] == ["x[123]"] * 3


def test_pairs_shows_every_named_pair_and_says_what_it_left_out():
    x = np.random.default_rng(1).normal(size=(4, 5000, 3))
    axes = plot.pairs(x, variables=["x[2]", "x[0]", "x[1]"])
    assert [title(ax) for ax in axes] == [f"x[{a}] against x[{b}]" for a, b in ("02", "12", "10")]
    shown = curve(axes[0], "10,000 of 20,000 ordinary")
    np.testing.assert_array_equal(shown, x.reshape(-1, 3)[::2, [2, 0]].T)


def test_pairs_by_chain_singles_out_the_chain_with_another_correlation():
    x = np.random.default_rng(1).normal(size=(16, 200, 2))
    x[9, :, 1] = x[9, :, 0]
    ax = plot.pairs(x, variables="x", by_chain=True)
    np.testing.assert_array_equal(curve(ax, "chain 10"), x[9].T)
    assert curve(ax, "13 more").shape == (2, 13 * 200)


def test_energy_shows_levels_wider_than_steps_when_ebfmi_is_low():
    energy = ar1(np.random.default_rng(1), 0.9, (4, 20_000)) + 50
    ax = plot.energy(mixwell.Draws(energy, stats={"energy": energy}))
    levels, density = curve(ax, "2")
    np.testing.assert_allclose(density, stats.norm.pdf(levels), atol=0.04)
    # The steps of an AR(1) series have variance 2(1 - phi), which is also its E-BFMI.
    assert band_limits(ax, "steps")[1] == pytest.approx(stats.norm(0, 0.2**0.5).pdf(0), rel=0.08)
    assert float(title(ax).split()[2]) == pytest.approx(0.2, abs=0.02)


def test_tree_depth_counts_transitions_at_the_limit():
    draws = mixwell.Draws(np.zeros((1, 6)), stats={"tree_depth": [[2, 3, 3, 5, 5, 5]]})
    ax = plot.tree_depth(draws, max_tree_depth=5)
    assert [(bar.get_center()[0], bar.get_height()) for bar in ax.patches] == [
        (2, 1),
        (3, 2),
        (5, 3),
    ]
    assert title(ax) == "Tree depth: 3 transitions at the limit"


def test_overview_counts_a_constant_with_figures_once():
    x = np.random.default_rng(1).normal(size=(4, 500))
    assert title(plot.overview({"x": x, "one": 1 + 1e-15 * x})) == "2 variables, 1 constant"


def test_overview_separates_names_and_counts_the_variables():
    rng = np.random.default_rng(1)
    good, slow = rng.normal(size=(4, 500, 50)), ar1(rng, 0.99, (4, 500))
    stuck, ones = np.repeat(np.arange(4.0), 500).reshape(4, 500), np.ones((4, 500))
    ax = plot.overview(
        {"good": good, "slow": slow, "stuck": stuck, "one": ones, "nan": np.nan * ones}
    )
    ess = np.minimum(mixwell.ess_bulk(good), mixwell.ess_tail(good))
    np.testing.assert_allclose(curve(ax, "50 other"), [ess, mixwell.rhat(good)])
    infinity = ax.get_yticks()[-1]
    assert ax.get_yticklabels()[-1].get_text() == "∞"
    assert curve(ax, "2 failing")[1].tolist() == [mixwell.rhat(slow), infinity]
    assert [text.get_text() for text in ax.texts] == ["stuck", "slow"]
    assert title(ax) == "54 variables, 1 undefined, 1 constant"
    assert line(ax, "limits").get_ydata()[0] == 1.05
