"""The plots of densities, intervals and Pareto k."""

import numpy as np
import pytest
from scipy import integrate, stats

import mixwell
from mixwell import InputError, plot
from support.plots import curve, title

RNG = np.random.default_rng(1)
NORMAL, UNIFORM = RNG.normal(size=(4, 1000)), RNG.uniform(size=(4, 1000))
COUNTS = RNG.poisson(2, size=(4, 1000))


def test_a_density_is_the_gaussian_kernel_estimate():
    points, heights = curve(plot.density(NORMAL), "chain 1")
    chain = NORMAL[0]
    width = 0.9 * min(chain.std(ddof=1), stats.iqr(chain) / 1.34) * len(chain) ** -0.2
    expected = stats.norm.pdf(points[:, np.newaxis], chain, width).mean(axis=1)
    # Interpolating at steps of an eighth of the width errs by up to (1/8)^2 / 8.
    inside = np.abs(points) < 2
    np.testing.assert_allclose(heights[inside], expected[inside], rtol=2e-3)


def test_a_bounded_density_keeps_its_mass_and_its_height_within_the_bounds():
    points, heights = plot.density(UNIFORM, by_chain=False).lines[0].get_xydata().T
    assert (points[0], points[-1]) == (UNIFORM.min(), UNIFORM.max())
    assert integrate.trapezoid(heights, points) == pytest.approx(1, abs=1e-3)
    # At a bound the variance is 1 / (sqrt(pi) S h), with h = 0.05. No mirror would give a half.
    assert np.abs(heights[[0, -1]] - 1).max() < 4 / np.sqrt(np.sqrt(np.pi) * 4000 * 0.05)


def test_far_tails_are_left_out_and_counted():
    ax = plot.density(np.tan(np.pi * (UNIFORM - 0.5)), by_chain=False)
    assert ax.get_xlabel() == "value (2% of draws lie beyond)"


def test_a_stuck_chain_is_a_line_at_its_value():
    x = NORMAL.copy()
    x[2] = 0.5
    assert list(plot.density(x).lines[-1].get_xdata()) == [0.5, 0.5]


def test_a_discrete_variable_gets_the_share_of_each_value():
    bars = plot.density(COUNTS, by_chain=False).patches
    values, counts = np.unique(COUNTS, return_counts=True)
    np.testing.assert_allclose([bar.get_center()[0] for bar in bars], values, atol=1e-12)
    np.testing.assert_allclose([bar.get_height() for bar in bars], counts / 4000)


def ends(lines):
    return [segment[:, 0].tolist() for segment in lines.get_segments()]


def test_a_forest_shows_draws_in_the_order_asked_for():
    ax = plot.forest({"n": COUNTS, "u": UNIFORM}, variables=["u", "n"], prob=0.8)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["u", "n"]
    for lines, probs in zip(ax.collections, ([0.1, 0.9], [0.25, 0.75]), strict=True):
        expected = [np.quantile(x, probs, method="nearest").tolist() for x in (UNIFORM, COUNTS)]
        assert ends(lines) == expected


def test_a_forest_by_chain_has_the_hdi_of_each():
    x = np.stack([NORMAL, UNIFORM], axis=-1)
    ax = plot.forest(x, by_chain=True, interval="hdi")
    for chain, lines in enumerate(ax.collections[::2]):
        assert ends(lines) == mixwell.hdi(x[chain : chain + 1]).tolist()


def test_a_forest_says_what_it_cannot_show():
    x = np.tile(NORMAL[:, :50, np.newaxis], 70)
    x[0, 0, 1] = np.nan
    ax = plot.forest(x)
    assert ax.get_yticklabels()[1].get_text() == "x[1] *"
    assert "the first 60 of 70" in ax.get_xlabel()
    with pytest.raises(InputError, match="room for 60"):
        plot.forest(x, variables="x")


def test_the_plot_of_k_draws_the_result_and_names_the_worst():
    log_lik = NORMAL[:, :, np.newaxis] * [0.1, 5, 0.2, np.nan]
    result = mixwell.importance.loo(log_lik)
    ax = plot.pareto_k(result)
    np.testing.assert_array_equal(curve(ax, "reliable"), [[1, 3], result.pareto_k[[0, 2]]])
    np.testing.assert_array_equal(curve(ax, "too high"), [[2], result.pareto_k[[1]]])
    assert curve(ax, "no finite k")[0] == [4]
    assert [text.get_text() for text in ax.texts] == ["x[1]", "x[3]"]
    assert title(ax) == "2 of 4 observations above the limit"
