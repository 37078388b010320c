"""Labelled input gives labelled output, in every layout."""

import pickle

import numpy as np
import pytest

import mixwell

xarray = pytest.importorskip("xarray")

VALUES = np.random.default_rng(2).normal(size=(4, 200, 3, 2))
FUNCTIONS = [mixwell.rhat, mixwell.ess_tail, mixwell.mcse_median, mixwell.pareto_khat]


@pytest.fixture
def beta():
    dims = ("chain", "draw", "site", "level")
    array = xarray.DataArray(VALUES, dims=dims, coords={"site": ["a", "b", "c"]}, name="beta")
    return array.transpose("level", "draw", "site", "chain")


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_figure_sits_under_its_own_label(beta, function):
    result = function(beta)
    assert (result.name, result.dims) == ("beta", ("level", "site"))
    assert result.sel(site="b", level=1).item() == function(VALUES[:, :, 1, 1])


def test_a_dataset_or_a_tree_gives_a_dataset(beta):
    posterior = xarray.Dataset({"beta": beta, "mu": beta.sel(site="c", level=0, drop=True)})
    for fit in (posterior, xarray.DataTree.from_dict({"posterior": posterior})):
        result = mixwell.ess_bulk(fit)
        assert result["mu"].item() == mixwell.ess_bulk(VALUES[:, :, 2, 0])
        assert result["beta"].sel(site="c", level=0) == result["mu"]


def test_figures_of_single_chains_keep_the_labels_of_the_chains(beta):
    chosen = beta.assign_coords(chain=[1, 2, 3, 4]).sel(chain=[2, 4])
    z = mixwell.classic.geweke(chosen).z
    assert z.dims == ("chain", "level", "site")
    assert z.sel(chain=4, site="b", level=1).item() == mixwell.classic.geweke(VALUES[3, :, 1, 1]).z
    assert mixwell.classic.geweke(chosen.sel(chain=4)).z.shape == (1, 2, 3)


def test_a_monitor_of_labelled_chunks_can_be_pickled(beta):
    monitor = mixwell.monitor.Monitor()
    monitor.update(beta)
    assert pickle.loads(pickle.dumps(monitor)).result().mean.equals(monitor.result().mean)


@pytest.mark.parametrize(
    ("figures", "axes"),
    [
        (lambda x: mixwell.classic.gelman_rubin_evolution(x, steps=3).point, ("step",)),
        (lambda x: mixwell.classic.geweke_scan(x).z, ("chain", "step")),
        (lambda x: mixwell.classic.hellinger_batches(x).distance, ("chain", "batch")),
        (lambda x: mixwell.cv.starting_points(x, folds=5, chains=2), ("fold", "chain")),
    ],
)
def test_added_axes_are_named_for_what_they_are(beta, figures, axes):
    assert figures(beta.assign_coords(chain=[1, 2, 3, 4])).dims == (*axes, "level", "site")


def test_an_added_axis_gives_way_to_a_dimension_of_the_same_name(beta):
    z = mixwell.classic.geweke_scan(beta.rename(level="step")).z
    assert z.dims == ("chain", "step_", "step", "site")
