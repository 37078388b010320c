from dataclasses import replace

import numpy as np
import pytest

from mixwell import InputError, bnn, classic, cv, discrete, ecdf, local_rhat, multivariate, plot
from support.plots import band_limits, curve, line, title


@pytest.fixture
def x():
    values = np.random.default_rng(1).normal(size=(4, 300))
    values[2] += 1
    return values


def test_rank_ecdf_shows_the_shifted_chain_outside_the_band(x):
    ax = plot.rank_ecdf(x, thin=1, alpha=0.1)
    shares, difference = curve(ax, "3")
    cuts = np.sort(x, axis=None)[11::12]
    expected = [0, *(np.mean(x[2] <= cut) for cut in cuts)] - shares
    np.testing.assert_allclose(difference, expected, atol=1e-12)
    assert difference.min() < band_limits(ax, "90% band")[0] < 0


def test_rank_ecdf_says_when_thinning_leaves_too_little(x):
    assert "too few left to tell" in plot.rank_ecdf(x[:2], thin=30).get_xlabel()


def test_a_test_of_uniformity_is_drawn_as_it_is():
    test = ecdf.uniformity(np.random.default_rng(1).uniform(size=50))
    ax = plot.rank_ecdf(test)
    np.testing.assert_array_equal(curve(ax, "chain 1"), [test.z, test.difference[0]])
    with pytest.raises(InputError, match="pass alpha to the function that made it"):
        plot.rank_ecdf(test, alpha=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("length", [100, 5000])
def test_local_rhat_keeps_its_peak_and_draws_both_limits(length):
    values = np.random.default_rng(1).normal(size=(4, length)) * [[1], [1], [1], [3]]
    result, ax = local_rhat(values), plot.local_rhat(values)
    steps, peak, limit, pointwise = (each.get_xydata().T for each in ax.lines)
    assert len(steps[0]) <= 1001
    assert steps[1].max() == pytest.approx(result.rhat_inf)
    assert peak.ravel().tolist() == [result.peak, result.rhat_inf]
    assert limit[1][0] == result.rhat_inf_limit
    np.testing.assert_array_equal(pointwise, [result.grid, result.limit])


def test_local_rhat_says_when_no_peak_could_fail(x):
    ax = plot.local_rhat(replace(local_rhat(x), rhat_inf_limit=np.inf, rhat_inf_p_value=np.nan))
    assert "too few effective draws" in ax.get_xlabel()


def test_local_rhat_of_chains_that_never_meet_reaches_infinity():
    ax = plot.local_rhat(np.arange(16.0).reshape(2, 8))
    assert ax.get_yticklabels()[-1].get_text() == "∞"
    assert curve(ax, "peak inf").ravel().tolist() == [7, ax.get_yticks()[-1]]


def test_gelman_rubin_ends_at_the_figure_of_the_whole_run(x):
    ax, whole = plot.gelman_rubin(x, autoburnin=False), classic.gelman_rubin(x)
    assert curve(ax, "estimate")[:, -1] == pytest.approx([300, whole.point])
    assert curve(ax, "upper bound")[1, -1] == pytest.approx(whole.upper)
    assert line(ax, "limit 1.1").get_ydata()[0] == 1.1


def test_geweke_starts_at_the_score_of_the_whole_chain(x):
    ax = plot.geweke(x, alpha=0.01)
    assert curve(ax, "2")[:, 0] == pytest.approx([0, classic.geweke(x).z[1]])
    assert band_limits(ax, "99% band") == pytest.approx((-2.5758, 2.5758), abs=1e-4)


def test_rstar_shows_its_distribution_value_and_limit(x):
    pytest.importorskip("sklearn")
    result = multivariate.rstar(x, trees=10)
    ax = plot.rstar(result)
    outline = ax.collections[0].get_paths()[0].vertices
    assert outline[:, 1].max() == result.probabilities.max()
    assert outline[:, 0].min() < result.mean - 3 * result.sd
    assert outline[:, 0].max() > result.mean + 3 * result.sd
    assert [curve(ax, label)[0, 0] for label in ("observed", "limit")] == [
        result.value,
        result.limit,
    ]


def test_rhat_max_stands_beside_its_benchmark(x):
    folds = np.stack([x, x[::-1, ::-1]], axis=-1)
    result, ax = cv.rhat_max(folds, seed=3), plot.rhat_max(folds, seed=3)
    outline = ax.patches[0].get_xy()
    assert outline[:, 1].max() == np.histogram(result.benchmark, 30)[0].max()
    assert [curve(ax, label)[0, 0] for label in ("observed", "limit")] == [
        result.value,
        result.limit,
    ]
    assert title(ax).endswith("fail")


def test_layers_that_drift_most_are_kept_in_their_order():
    rng = np.random.default_rng(1)
    drifts = {f"$layer_{k}$": (k % 5 > 0) * np.linspace(0, 3, 200)[:, None] for k in range(15)}
    table = bnn.layerwise({name: rng.normal(size=(4, 200, 3)) + d for name, d in drifts.items()})
    ax, kept = plot.layer_rhat(table), [k for k in range(15) if k % 5]
    assert [label.get_text() for label in ax.get_yticklabels()] == [f"$layer_{k}$" for k in kept]
    assert not any(label.get_parse_math() for label in ax.get_yticklabels())
    np.testing.assert_array_equal(curve(ax, "within")[0], table.chainwise_mean[kept])
    np.testing.assert_array_equal(curve(ax, "between")[0], table.rhat_mean[kept])
    assert title(ax) == "Worst 12 of 15 layers"


def test_discrete_trace_is_the_distance_from_the_reference():
    states = np.random.default_rng(1).integers(2, size=(2, 100, 8))
    mapped = discrete.lanfear(states, "hamming", reference=np.zeros(8, dtype=int))
    np.testing.assert_array_equal(curve(plot.discrete_trace(mapped), "2")[1], states[1].sum(axis=1))
