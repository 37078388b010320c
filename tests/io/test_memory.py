"""Fits that exceed the memory budget."""

import errno
import subprocess
import sys
import tracemalloc
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import mixwell
from mixwell._base import memory as budget
from mixwell._base.errors import WriteError
from mixwell._base.system import SCRATCH_VARIABLE
from mixwell.io._sliced import Sliceable, store_of
from support import stan_files as stan
from support.reading import assert_holds, normal
from support.systems import not_on_windows


@pytest.mark.parametrize(
    ("memory", "size"),
    [("2GB", 2 * 10**9), ("1.5 gib", 3 << 29), ("500M", 5 * 10**8), ("4096", 4096), (4096, 4096)],
)
def test_sizes(memory, size):
    assert budget.resolve_memory(memory) == size


@pytest.mark.parametrize("memory", ["lots", "-1GB", "500", 0, 2.5, True])
def test_bad_sizes(memory):
    with pytest.raises(mixwell.InputError, match="memory is"):
        budget.resolve_memory(memory)


def test_the_default_respects_the_job(monkeypatch):
    monkeypatch.setattr(budget, "_job_limits", budget._job_limits.__wrapped__)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "300")
    assert budget.resolve_memory(None) == 100 << 20
    assert budget.resolve_memory(None, shared_by=4) == 25 << 20
    monkeypatch.delenv("SLURM_MEM_PER_NODE")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "30")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    assert budget.resolve_memory(None) == 20 << 20


@pytest.mark.slow
@given(st.data())
def test_any_chunks_and_budget_give_the_chosen_columns(data):
    shape = data.draw(st.lists(st.integers(1, 6), min_size=2, max_size=4).map(tuple))
    chunks = data.draw(st.none() | st.tuples(*[st.integers(1, 7)] * len(shape)))
    values = normal(*shape)
    flat = values.reshape(*shape[:2], -1)
    columns = sorted(data.draw(st.sets(st.integers(0, flat.shape[2] - 1), min_size=1)))
    array = Sliceable(shape, values.dtype, values.__getitem__, chunks)
    store = store_of(array, data.draw(st.integers(1, 2000)))
    assert_holds(mixwell.Draws(store).take(columns), flat[:, :, columns])


@pytest.mark.parametrize("chunks", [(1, 5, 600), (2, 50, 7), (1, 50, 150)])
def test_chunks_are_unpacked_a_few_times_at_most(chunks):
    values, reads = normal(2, 50, 600), Counter()

    def read(box):
        spans = zip(box, chunks, strict=True)
        reads.update(product(*(range(s.start // n, -(-s.stop // n)) for s, n in spans)))
        return values[box]

    store = store_of(Sliceable(values.shape, values.dtype, read, chunks), block_bytes=16_000)
    assert_holds(mixwell.Draws(store), values)
    assert max(reads.values()) <= 3


def as_dataset(values):
    return xr.Dataset({"x": (("chain", "draw", "i"), values)})


WRITERS = {
    "stan": lambda path, values: stan.write_fit(path, values),
    "fit.nc": lambda path, values: as_dataset(values).to_netcdf(
        path, group="posterior", engine="h5netcdf"
    ),
    "fit.zarr": lambda path, values: as_dataset(values).to_zarr(
        path, group="posterior", consolidated=False, encoding={"x": {"chunks": (1, 100, 400)}}
    ),
    "fit.npy": np.save,
    "fit.parquet": lambda path, values: (
        pd.DataFrame(values.reshape(-1, values.shape[2]))
        .rename(columns=str)
        .assign(chain=np.repeat([1, 2], values.shape[1]))
        .to_parquet(path)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
def test_a_fit_over_the_budget_is_never_whole_in_memory(tmp_path, name):
    values = normal(2, 1500, 400)
    WRITERS[name](tmp_path / name, values)
    expected = mixwell.ess_bulk(mixwell.read(tmp_path / name))
    tracemalloc.start()
    try:
        found = mixwell.ess_bulk(mixwell.read(tmp_path / name, memory="2MB", threads=1))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < values.nbytes / 2
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(found[-400:], mixwell.ess_bulk(values))


@pytest.mark.slow
def test_a_verdict_holds_its_figures_once_and_its_report_only_the_summary(tmp_path):
    """Eight chains have about 120 figures for each variable, and a summary has 10."""
    np.save(tmp_path / "fit.npy", np.random.default_rng(0).standard_normal((8, 176, 8000), "f4"))
    draws, figure = mixwell.read(tmp_path / "fit.npy", memory="2MB"), 8 * 8000
    mixwell.diagnose(draws, variables=draws.names[:200])
    tracemalloc.start()
    try:
        report = mixwell.diagnose(draws)
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert report.ok
    assert peak < 1.5 * 120 * figure
    assert held < 30 * figure


@not_on_windows("shows the name of every open file")
def test_the_scratch_file_has_no_name(tmp_path, monkeypatch):
    paths = stan.write_fit(tmp_path / "fit", normal(1, 99, 3))
    monkeypatch.setenv(SCRATCH_VARIABLE, str(tmp_path))
    draws = mixwell.read(paths, memory=1000)
    assert [path.name for path in tmp_path.iterdir()] == ["fit"]
    assert draws["x[1]"].shape == (1, 99)


def test_a_process_that_dies_leaves_no_scratch_file(tmp_path, monkeypatch):
    stan.write_fit(tmp_path / "fit", normal(1, 99, 3))
    monkeypatch.setenv(SCRATCH_VARIABLE, str(tmp_path))
    program = "import mixwell, os; draws = mixwell.read('fit', memory=1000); os._exit(7)"
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 7
    assert [path.name for path in tmp_path.iterdir()] == ["fit"]


def test_a_full_scratch_disk_is_a_clear_error(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("mixwell.io._tiles.write_at", full)
    with pytest.raises(WriteError, match=f"No space left.*{SCRATCH_VARIABLE}"):
        mixwell.read(stan.write_fit(tmp_path, normal(1, 99, 3)), memory=1000)
