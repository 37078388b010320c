"""What all plots promise: their axes, their choice of variables, and legibility."""

import inspect
from itertools import pairwise

import numpy as np
import pytest

import mixwell
from mixwell import InputError, plot
from mixwell.plot import _options
from support.plots import title

PER_VARIABLE = [
    *("trace", "rank_histogram", "rank_ecdf", "local_rhat", "autocorrelation"),
    *("ess_quantile", "ess_interval", "ess_evolution", "gelman_rubin", "geweke", "density"),
]
AWKWARD_NAME = r"$\nosuch{$_" + "x" * 80


@pytest.fixture(scope="module")
def fit():
    x = np.random.default_rng(1).normal(size=(4, 500, 30))
    for place, shift in ((7, 1), (21, 3), (2, 2), (9, 0.6)):
        x[0, :, place] += shift
    return x


@pytest.mark.slow
@pytest.mark.parametrize("name", [*PER_VARIABLE, "pairs", "overview", "energy"])
def test_64_chains_and_awkward_names_stay_legible(name, pyplot):
    x = np.random.default_rng(1).normal(size=(64, 200, 2))
    x[63] += 4
    stats = {"energy": x[:, :, 0], "divergent": x[:, :, 0] > 5}
    figure, ax = pyplot.subplots(figsize=(5, 3), layout="constrained")
    draws = mixwell.Draws(x, [AWKWARD_NAME, "$b$"], stats=stats)
    assert getattr(plot, name)(draws, ax=ax) is ax
    figure.draw_without_rendering()

    assert pyplot.get_fignums() == [figure.number]
    assert ax.get_position().width > 0.65
    for artist in filter(None, [ax.get_legend(), ax.xaxis.label, ax.yaxis.label, *ax.texts]):
        box = artist.get_window_extent()
        assert figure.bbox.contains(box.x0, box.y0)
        assert figure.bbox.contains(box.x1, box.y1)
    assert ax.get_tightbbox().x1 <= figure.bbox.x1
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        boxes = [label.get_window_extent() for label in labels]
        assert not any(first.overlaps(second) for first, second in pairwise(boxes))


@pytest.mark.parametrize("name", PER_VARIABLE[1:])
def test_a_bad_variable_says_why_and_spoils_no_other(name, fit):
    draws = {"good": fit[:, :, 0], "one": np.ones((4, 500)), "nan": fit[:, :, 0] * np.nan}
    good, one, nan = getattr(plot, name)(draws, variables=list(draws))
    assert (good.has_data(), one.has_data(), nan.has_data()) == (True, False, False)
    assert "the same" in one.texts[0].get_text()
    assert "NaN" in nan.texts[0].get_text()


@pytest.mark.slow
def test_the_worst_variables_come_first_and_fill_the_given_axes(fit, pyplot):
    assert [title(ax) for ax in plot.trace(fit)] == ["x[21]", "x[2]", "x[7]", "x[9]"]
    _, axes = pyplot.subplots(2, 1)
    assert plot.trace(fit, ax=axes) is axes
    assert [title(ax) for ax in axes] == ["x[21]", "x[2]"]


def test_named_variables_keep_their_order_and_their_own_draws(fit):
    axes = plot.trace(fit.T, variables=["x[12]", "x[3]"], chain_axis=2, draw_axis=1)
    assert [title(ax) for ax in axes] == ["x[12]", "x[3]"]
    np.testing.assert_array_equal(axes[0].lines[1].get_ydata(), fit[1, :, 12])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("trace", {"variables": "x"}, "matches 30 or more, with room for 24"),
        ("trace", {"variables": "y"}, "no variable matches 'y'"),
        ("trace", {"variables": []}, "variables is empty"),
        ("trace", {"variables": [0]}, "give a name or a list of names"),
        ("trace", {"ax": "left"}, "give a matplotlib Axes"),
        ("rank_histogram", {"bins": 1}, "bins is 1"),
        ("autocorrelation", {"max_lag": 500}, "max_lag is 500"),
        ("ess_quantile", {"min_ess": -1}, "min_ess is -1"),
        ("pairs", {"variables": "x[0]"}, "needs two variables"),
        ("energy", {}, "records no energy"),
    ],
)
def test_a_bad_call_is_explained_and_leaves_no_figure(fit, name, options, message, pyplot):
    with pytest.raises(InputError, match=message):
        getattr(plot, name)(fit, **options)
    assert pyplot.get_fignums() == []


@pytest.mark.parametrize(
    ("options", "method"),
    [
        (_options.GelmanRubinOptions, mixwell.classic.gelman_rubin_evolution),
        (_options.GewekeOptions, mixwell.classic.geweke_scan),
        (_options.EcdfOptions, mixwell.ecdf.compare_chains),
        (_options.LocalRhatOptions, mixwell.local_rhat),
        (_options.RStarOptions, mixwell.multivariate.rstar),
        (_options.RhatMaxOptions, mixwell.cv.rhat_max),
        (_options.LayerOptions, mixwell.bnn.layerwise),
        (_options.LanfearOptions, mixwell.discrete.lanfear),
        (_options.LooOptions, mixwell.importance.loo),
    ],
)
def test_the_typed_options_are_those_of_the_method(options, method):
    _, *parameters = inspect.signature(method).parameters
    if parameters[-1] == "limits":
        parameters[-1:] = vars(mixwell.Limits())
    # A plot of each variable has these among its own arguments.
    own = {"variables", "exclude", "burnin", "chain_axis", "draw_axis", "threads"}
    assert set(parameters) - own <= set(options.__annotations__) <= set(parameters)
