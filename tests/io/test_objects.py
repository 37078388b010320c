"""Other libraries' fits, passed as `x`."""

import subprocess
import sys

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr

import mixwell
from mixwell.io._inputs import as_draws
from support import stan_files as stan
from support.reading import assert_holds, normal

THETA, MU = normal(4, 50, 2, 3), normal(4, 50, seed=1)
VALUES = np.dstack([THETA.reshape(4, 50, 6), MU])
NAMES = [*(f"theta[{school},{index}]" for school in "AB" for index in range(3)), "mu"]
DIVERGING = normal(4, 50, seed=2) > 2


@pytest.fixture
def dataset():
    variables = {
        "theta": (("school", "draw", "i", "chain"), THETA.transpose(2, 1, 3, 0)),
        "mu": (("chain", "draw"), MU),
        "constant": ("school", [1, 2]),
    }
    return xr.Dataset(variables, {"school": ["A", "B"], "draw": range(50)})


@pytest.fixture
def groups(dataset):
    return {
        "posterior": dataset,
        "sample_stats": xr.Dataset({"diverging": (("chain", "draw"), DIVERGING)}),
    }


class TestXarray:
    @pytest.mark.parametrize("is_chunked", [False, True])
    def test_results_come_back_labelled(self, dataset, is_chunked):
        x = dataset.chunk(draw=20, i=2) if is_chunked else dataset
        assert_holds(as_draws(x), VALUES, NAMES)
        variables = {"theta": (("school", "i"), mixwell.rhat(THETA)), "mu": mixwell.rhat(MU)}
        xr.testing.assert_identical(mixwell.rhat(x), xr.Dataset(variables, {"school": ["A", "B"]}))

    def test_a_data_array_gives_a_data_array(self, dataset):
        xr.testing.assert_identical(mixwell.rhat(dataset["theta"]), mixwell.rhat(dataset)["theta"])

    def test_a_series_keeps_its_chains_and_draws(self, dataset):
        ranks = mixwell.rank_normalize(dataset)["theta"]
        assert ranks.dims == ("chain", "draw", "school", "i")
        np.testing.assert_array_equal(ranks, mixwell.rank_normalize(THETA))

    def test_a_tree_or_its_posterior_carries_the_statistics(self, groups):
        tree = xr.DataTree.from_dict(groups)
        for x in (tree, tree["posterior"]):
            assert_holds(as_draws(x), VALUES, NAMES)
            np.testing.assert_array_equal(as_draws(x).stats["divergent"], DIVERGING)

    def test_one_selected_chain(self, dataset):
        assert_holds(as_draws(dataset.isel(chain=1)), VALUES[1:2])
        assert_holds(as_draws(dataset.chunk().isel(chain=1)), VALUES[1:2])

    def test_unnamed_dimensions_follow_the_axes(self):
        assert mixwell.rhat(xr.DataArray(MU.T), chain_axis=1, draw_axis=0) == mixwell.rhat(MU)

    def test_repeated_labels_give_way_to_positions(self, dataset):
        assert as_draws(dataset.assign_coords(school=["A", "A"])).names[3] == "theta[1,0]"

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            (lambda x: x.stack(sample=("chain", "draw")), "unstack"),
            (lambda x: x.rename(draw="step"), "dimensions chain and draw"),
            (lambda x: xr.DataTree.from_dict({"prior": x}), "no posterior group; it has prior"),
        ],
    )
    def test_refusals(self, dataset, change, message):
        with pytest.raises(mixwell.InputError, match=message):
            as_draws(change(dataset))


class TestFrames:
    index = pd.MultiIndex.from_product([range(4), range(50)], names=["chain", "draw"])
    frame = pd.DataFrame(VALUES.reshape(200, 7), index, NAMES)

    @pytest.mark.parametrize(
        "change",
        [
            lambda x: x,
            lambda x: x.reset_index().sample(frac=1, random_state=1),
            lambda x: x.reset_index().astype({"chain": "category", "mu": "Float64"}),
            lambda x: x.reset_index().astype({"chain": str, "mu": object}).assign(note="text"),
            lambda x: x.melt(ignore_index=False),
            pa.table,
            lambda x: pa.RecordBatch.from_pandas(x.melt(ignore_index=False)),
        ],
    )
    def test_wide_and_long_tables(self, change):
        assert_holds(as_draws(change(self.frame)), VALUES, NAMES)

    def test_with_axes_a_frame_is_an_array(self):
        assert mixwell.rhat(pd.DataFrame(MU.T), chain_axis=1, draw_axis=0) == mixwell.rhat(MU)

    def test_a_bad_table_is_a_bad_call(self):
        with pytest.raises(mixwell.InputError, match="both draw 0"):
            as_draws(self.frame.droplevel("chain"))
        with pytest.raises(mixwell.InputError, match="no columns"):
            as_draws(pd.DataFrame())


class TestDask:
    @pytest.mark.parametrize("chunks", [(4, 50, 1, 2), (1, 20, 2, 3)])
    def test_results_equal_those_in_memory(self, chunks):
        x = da.from_array(THETA, chunks)
        np.testing.assert_array_equal(mixwell.rhat(x), mixwell.rhat(THETA), strict=True)
        np.testing.assert_array_equal(
            mixwell.summary(x)["ess_tail"], mixwell.summary(THETA)["ess_tail"]
        )
        part = as_draws(x.T, chain_axis=-1, draw_axis=-2).drop_burnin(10).take([0, 3, 4])
        assert_holds(part, THETA.transpose(0, 1, 3, 2).reshape(4, 50, 6)[:, 10:, [0, 3, 4]])

    def test_kernels_run_as_tasks_on_one_chunk_each(self):
        graphs = []

        def scheduler(graph, keys, **options):
            graphs.append(graph)
            return dask.get(graph, keys, **options)

        store = as_draws(da.from_array(VALUES > 0, (4, 50, 3))).drop_burnin(1).store
        with dask.config.set(scheduler=scheduler):
            assert list(store.map_blocks(np.shape)) == [(4, 49, 3), (4, 49, 3), (4, 49, 1)]
        assert len(graphs) == 1

    @pytest.mark.slow
    def test_kernels_reach_other_processes(self):
        with dask.config.set(scheduler="processes", num_workers=1):
            report = mixwell.diagnose(da.from_array(VALUES, (4, 50, 3)))
        np.testing.assert_array_equal(report.summary["rhat"], mixwell.rhat(VALUES))


def test_emcee():
    emcee = pytest.importorskip("emcee")
    sampler = emcee.EnsembleSampler(
        6, 2, lambda p: -(p["a"] ** 2) - p["b"] ** 2, parameter_names=["a", "b"]
    )
    with pytest.raises(mixwell.InputError, match="no steps"):
        as_draws(sampler)
    sampler.run_mcmc(normal(6, 2), 10)
    assert_holds(as_draws(sampler), sampler.get_chain().transpose(1, 0, 2), "ab")
    assert as_draws(sampler.backend).provenance.dependent_walkers


def test_no_library_is_imported_to_look_at_an_object_or_read_stan(tmp_path):
    script = """
import array, sys, mixwell
mixwell.rhat(array.array("d", range(10)))
mixwell.read(sys.argv[1])
loaded = {"dask", "h5py", "pandas", "pyarrow", "scipy", "xarray", "zarr"} & set(sys.modules)
assert not loaded, loaded
"""
    stan.write_fit(tmp_path, VALUES)
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
