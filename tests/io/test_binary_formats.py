"""NetCDF, Zarr, emcee, Parquet, NumPy and JSON files."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr

import mixwell
from mixwell.io import _limits, find_fits
from support.reading import DATA, assert_holds, normal, refusal, written
from support.systems import not_on_windows

pytestmark = pytest.mark.filterwarnings("ignore:::zarr")

VALUES = normal(3, 20, 2, 3)
NAMES = [f"m[{school},{index}]" for school in ("St. Paul's", "B") for index in range(3)]
DIVERGING = normal(3, 20, seed=1) > 1
BUDGETS = pytest.mark.parametrize("memory", [None, 1000])


@pytest.fixture
def posterior():
    coords = {"chain": [5, 6, 7], "draw": range(100, 120), "school": ["St. Paul's", "B"]}
    return xr.Dataset({"m": (("chain", "draw", "school", "i"), VALUES)}, coords)


@pytest.fixture
def sample_stats(posterior):
    coords = {dim: posterior[dim] for dim in ("chain", "draw")}
    return xr.Dataset({"diverging": (("chain", "draw"), DIVERGING), "divergences": 1}, coords)


def save_netcdf(folder, groups):
    for name, group in groups.items():
        group.to_netcdf(folder / "fit.nc", group=name, mode="a", engine="h5netcdf")
    return folder / "fit.nc"


def save_zarr(folder, groups, version=3):
    for name, group in groups.items():
        group.to_zarr(folder / "fit.zarr", group=name, zarr_format=version, consolidated=False)
    return folder / "fit.zarr"


def save_zipped_zarr_2(folder, groups):
    save_zarr(folder / "inner", groups, version=2)
    return shutil.make_archive(folder / "fit", "zip", folder / "inner")


@pytest.fixture(params=[save_netcdf, save_zarr, save_zipped_zarr_2])
def save(request, tmp_path):
    return lambda **groups: request.param(tmp_path, groups)


@BUDGETS
def test_dimensions_are_found_by_name(save, posterior, sample_stats, memory):
    path = save(
        posterior=posterior.transpose("school", "draw", "i", "chain"),
        sample_stats=sample_stats.transpose("draw", "chain"),
        warmup_posterior=posterior + 1,
    )
    draws = mixwell.read(path, memory=memory)
    assert_holds(draws, VALUES, NAMES)
    assert list(draws.stats) == ["divergent"]
    np.testing.assert_array_equal(draws.stats["divergent"], DIVERGING)


def test_statistics_follow_a_posterior_that_was_cut(tmp_path, posterior, sample_stats):
    cut = posterior.isel(chain=[2, 0], draw=slice(5, None))
    draws = mixwell.read(save_netcdf(tmp_path, {"posterior": cut, "sample_stats": sample_stats}))
    np.testing.assert_array_equal(draws.stats["divergent"], DIVERGING[[2, 0], 5:])


def test_statistics_that_cannot_be_matched_are_refused(tmp_path, posterior, sample_stats):
    groups = {"posterior": posterior, "sample_stats": sample_stats.isel(draw=slice(5))}
    assert "labels that do not match" in refusal(save_netcdf(tmp_path, groups)).cause


def test_statistics_of_another_length_are_left_out_with_a_note(save, posterior):
    stages = xr.Dataset({"beta": (("chain", "draw"), normal(3, 4))}, {"draw": range(4)})
    draws = mixwell.read(save(posterior=posterior, sample_stats=stages))
    assert_holds(draws, VALUES)
    assert "(3, 4) in sample_stats" in draws.provenance.notes[0]


def test_statistics_that_are_not_used_are_not_read(tmp_path, posterior, sample_stats):
    groups = {
        "posterior": posterior,
        "sample_stats": sample_stats.assign(energy_error=posterior.m[..., 0, 0]),
    }
    path = save_zarr(
        tmp_path, {name: group.reset_coords(drop=True) for name, group in groups.items()}
    )
    written(path / "sample_stats/energy_error/c/0/0", b"junk")
    assert list(mixwell.read(path).stats) == ["divergent"]


@BUDGETS
def test_the_log_likelihood_follows_the_posterior(save, posterior, memory):
    groups = {"posterior": posterior.isel(chain=[2, 0], draw=slice(3, None))}
    groups["log_likelihood"] = (-posterior).rename(m="y")
    for x in (save(**groups), xr.DataTree.from_dict(groups)):
        draws = mixwell.read(x, memory=memory)
        pointwise = draws.take([0]).drop_burnin(2).log_likelihood()
        assert_holds(pointwise, -VALUES[[2, 0], 5:], [f"y{name[1:]}" for name in NAMES])


def test_the_log_likelihood_of_one_file_per_chain(tmp_path, posterior):
    for number in range(3):
        chain = posterior.isel(chain=[number])
        path = save_netcdf(tmp_path, {"posterior": chain, "log_likelihood": -chain})
        path.rename(tmp_path / f"chain_{number}.nc")
    assert_holds(mixwell.read(tmp_path).log_likelihood(), -VALUES)
    assert mixwell.read(save_netcdf(tmp_path, {"posterior": posterior})).log_likelihood() is None


@pytest.mark.parametrize(
    "labels",
    [pd.date_range("2024-01-01", periods=2, freq="7D"), [False, True]],
    ids=["dates", "flags"],
)
def test_labels_from_a_file_are_those_in_memory(save, posterior, labels):
    labelled = posterior.assign_coords(school=labels)
    assert mixwell.read(save(posterior=labelled)).names == mixwell.read(labelled).names


def test_a_fill_value_is_no_draw(save, posterior):
    posterior["m"] = posterior["m"].where(posterior["m"] < 2)
    posterior["m"].encoding = {"_FillValue": -999.0}
    assert_holds(mixwell.read(save(posterior=posterior)), np.where(VALUES < 2, VALUES, np.nan))


def test_integers_that_would_be_rounded_are_refused(save, posterior):
    counts = posterior.astype(int) + 2**62
    assert refusal(save(posterior=counts)).cause.startswith("m has integers beyond 2^53")


@pytest.mark.parametrize("name", ["sample_stats", "posterior/tau"])
@pytest.mark.parametrize("link", [h5py.ExternalLink("gone.nc", "/a"), h5py.SoftLink("/gone")])
def test_a_broken_link_is_refused(tmp_path, posterior, name, link):
    with h5py.File(save_netcdf(tmp_path, {"posterior": posterior}), "a") as file:
        file[name] = link
    assert "is a link to something that is missing" in refusal(tmp_path / "fit.nc").cause


def test_a_file_that_this_process_has_open_is_read(tmp_path, posterior):
    path = save_netcdf(tmp_path, {"posterior": posterior})
    draws = mixwell.read(path, memory=1000)
    with h5py.File(path):
        assert_holds(draws, VALUES)


def test_a_store_of_very_many_tiny_chunks_is_refused_unread(tmp_path):
    layout = {"chunks": (1, 1), "dimension_names": ("chain", "draw")}
    zarr.open_group(tmp_path / "a.zarr").create_array("x", shape=(4, 200_000), dtype="f8", **layout)
    assert "800,000 chunks" in refusal(tmp_path / "a.zarr").cause


@pytest.mark.slow
@not_on_windows("cannot fork")
def test_forks_share_a_zipped_store(tmp_path):
    values = normal(2, 50, 40)
    posterior = xr.Dataset({"m": (("chain", "draw", "i"), values)})
    posterior["m"].encoding = {"chunks": (1, 50, 1)}
    script = """
import os, sys, mixwell
draws = mixwell.read(sys.argv[1], memory=20_000)
expected, child = draws.to_numpy(), os.fork()
assert all((draws.to_numpy() == expected).all() for _ in range(3))
assert not child or os.waitpid(child, 0)[1] == 0
"""
    path = save_zipped_zarr_2(tmp_path, {"posterior": posterior})
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_running_out_of_file_descriptors_is_not_damage(save, posterior):
    resource = pytest.importorskip("resource", reason="Windows has no limits on resources")
    draws = mixwell.read(path := save(posterior=posterior, log_likelihood=posterior))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    os.close(lowest_free := os.open(path, os.O_RDONLY))
    resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free, limits[1]))
    try:
        with pytest.raises(mixwell.ReadError) as caught:
            draws.log_likelihood()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert caught.value.cause == "too many open files"


def test_a_file_without_a_posterior_lists_its_groups(save, posterior):
    assert refusal(save(prior=posterior)).cause.endswith("it holds prior")


@pytest.mark.parametrize("save", [save_netcdf, save_zarr])
def test_a_bare_dataset_with_packed_and_missing_values(tmp_path, save):
    values = np.array([[0.5, np.nan, 2.0], [1.0, 1.5, 3.0]])
    dataset = xr.Dataset({"a": (("chain", "draw"), values)})
    dataset["a"].encoding = {"dtype": "int16", "scale_factor": 0.5, "_FillValue": -99}
    assert_holds(mixwell.read(save(tmp_path, {None: dataset})), values, "a")


def test_packed_values_in_zarr_2(tmp_path):
    values = np.array([[0.5, np.nan, 2.0]])
    dataset = xr.Dataset({"a": (("chain", "draw"), values)})
    dataset["a"].encoding = {"dtype": "int16", "scale_factor": 0.5, "_FillValue": -99}
    assert_holds(mixwell.read(save_zarr(tmp_path, {"posterior": dataset}, 2)), values)


def test_a_zarr_folder_is_a_fit_and_is_not_walked(tmp_path, posterior):
    path = save_zarr(tmp_path / "run", {"posterior": posterior})
    assert list(find_fits(tmp_path)) == [(path.as_posix(),)]
    assert_holds(mixwell.read(tmp_path / "run"), VALUES)


@BUDGETS
def test_a_damaged_zarr_chunk_is_refused(tmp_path, posterior, memory):
    path = save_zarr(tmp_path, {"posterior": posterior})
    written(path / "posterior/m/c/0/0/0/0", b"junk")
    assert "damaged" in refusal(path, memory=memory).cause


def test_a_zarr_array_that_lost_its_metadata_is_not_passed_over(tmp_path, posterior):
    path = save_zarr(tmp_path, {"posterior": posterior.assign(other=posterior["m"])})
    (path / "posterior/.ipynb_checkpoints").mkdir()
    assert mixwell.read(path).n_variables == 12
    (path / "posterior/other/zarr.json").unlink()
    assert "damaged" in refusal(path).cause


def test_one_netcdf_file_per_chain(tmp_path, posterior):
    for number in range(3):
        path = save_netcdf(tmp_path, {"posterior": posterior.isel(chain=[number])})
        path.rename(tmp_path / f"chain_{number}.nc")
    assert_holds(mixwell.read(tmp_path), VALUES, NAMES)


@pytest.mark.parametrize("name", ["netcdf/numpyro_float32/fit.nc", "zarr/pymc_v3/fit.zarr.zip"])
def test_a_truncated_file_is_refused(tmp_path, name):
    assert (
        "cut short" in refusal(written(tmp_path / "fit", (DATA / name).read_bytes()[:5000])).cause
    )


def save_emcee(path, name="mcmc", steps=20):
    with h5py.File(path, "a") as file:
        run = file.create_group(name)
        run.attrs.update(nwalkers=3, ndim=6, iteration=steps)
        run.create_dataset("chain", (50, 3, 6), "f8", chunks=(8, 2, 2))
        run["chain"][:20] = VALUES.reshape(3, 20, 6).transpose(1, 0, 2)
    return path


@BUDGETS
def test_emcee_reads_only_the_steps_taken(tmp_path, memory):
    draws = mixwell.read(save_emcee(tmp_path / "a.h5", "renamed"), memory=memory)
    assert_holds(draws, VALUES)
    assert draws.provenance.dependent_walkers
    assert draws.provenance.warmup_unmarked
    assert "20 of the 50 steps" in draws.provenance.stopped_short[0]


@pytest.mark.slow
def test_reading_never_disturbs_a_running_emcee(tmp_path):
    emcee = pytest.importorskip("emcee")
    script = """
import sys, emcee, numpy as np
backend = emcee.backends.HDFBackend(sys.argv[1])
sampler = emcee.EnsembleSampler(6, 2, lambda x: -x @ x, backend=backend)
start = np.random.default_rng(1).normal(size=(6, 2))
for step, _ in enumerate(sampler.sample(start, iterations=150)):
    if step == 0:
        print(flush=True)
"""
    path, seen = tmp_path / "run.h5", []
    with subprocess.Popen([sys.executable, "-c", script, path], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        backend = emcee.backends.HDFBackend(path, read_only=True)
        while run.poll() is None:
            seen += [mixwell.read(path, memory=1000), mixwell.read(backend)]
    assert run.returncode == 0
    final = backend.get_chain().transpose(1, 0, 2)
    assert seen[0].provenance.stopped_short
    for draws in seen[1::2]:
        assert_holds(draws, final[:, : draws.n_draws])


def test_emcee_with_no_steps_or_several_runs_is_refused(tmp_path):
    assert "0 steps" in refusal(save_emcee(tmp_path / "a.h5", steps=0)).cause
    assert "2 emcee runs" in refusal(save_emcee(tmp_path / "a.h5", "second")).cause


def test_a_small_file_that_declares_a_huge_array_is_refused(tmp_path):
    with h5py.File(save_emcee(tmp_path / "a.h5"), "a") as file:
        del file["mcmc/chain"]
        file["mcmc"].create_dataset("chain", (10**9, 3, 6), "f8", chunks=True)
    assert "unpacks" in refusal(tmp_path / "a.h5").cause


@BUDGETS
@pytest.mark.parametrize("is_long", [False, True])
def test_parquet(tmp_path, memory, is_long):
    names = ["a", "a.b", "c[1,2]", "d", "e", "f"]
    index = pd.MultiIndex.from_product([list("xyz"), range(20)], names=["chain", "draw"])
    frame = pd.DataFrame(VALUES.reshape(60, 6), index, names).sort_index(level="draw")
    frame = frame.melt(ignore_index=False) if is_long else frame
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=25)
    assert_holds(mixwell.read(tmp_path, memory=memory), VALUES, names)
    assert len(list(find_fits(tmp_path))) == 1


@BUDGETS
@pytest.mark.parametrize("change", [np.asarray, np.asfortranarray, lambda x: x.astype(">f4")])
def test_npy(tmp_path, change, memory):
    np.save(tmp_path / "a.npy", change(VALUES))
    draws = mixwell.read(tmp_path / "a.npy", memory=memory)
    assert_holds(draws, change(VALUES))
    assert draws.names[1] == "x[0,1]"


def test_one_npy_file_per_chain(tmp_path):
    for number, chain in enumerate(VALUES):
        np.save(tmp_path / f"chain{number}.npy", chain)
    assert_holds(mixwell.read(tmp_path), VALUES)
    assert_holds(mixwell.read(tmp_path / "chain1.npy"), VALUES[1:2])
    assert_holds(mixwell.read(pd.Series(sorted(tmp_path.iterdir()))), VALUES)


def test_the_axes_apply_to_a_file_of_bare_arrays(tmp_path):
    np.save(tmp_path / "a.npy", VALUES.swapaxes(0, 1))
    assert_holds(mixwell.read(tmp_path / "a.npy", chain_axis=1, draw_axis=0), VALUES)


def test_npz(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", m=VALUES, diverging=DIVERGING, seed=3)
    draws = mixwell.read(tmp_path / "a.npz")
    assert_holds(draws, VALUES)
    np.testing.assert_array_equal(draws.stats["divergent"], DIVERGING)
    np.savez(tmp_path / "b.npz", a=normal(2, 9), b=normal(2, 8))
    assert "b has (chains, draws) = (2, 8)" in refusal(tmp_path / "b.npz").cause


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return pytest.fail, ("a pickle was loaded",)

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "b.npz", x=np.array([Trap()]))
    assert "plain numbers" in refusal(tmp_path / "a.npy").cause
    assert "plain numbers" in refusal(tmp_path / "b.npz").cause
    assert "pickle" in refusal(written(tmp_path / "c.npy", pickle.dumps(Trap()))).cause


def test_posteriordb_plain_and_zipped(tmp_path):
    text = json.dumps([{"a": [1, 2], "b[1]": [3, None]}, {"b[1]": [7, 8], "a": [5, 6]}], indent=1)
    with zipfile.ZipFile(tmp_path / "a.json.zip", "w") as archive:
        archive.writestr("a.json", text)
    for path in (tmp_path / "a.json.zip", written(tmp_path / "a.json", text)):
        assert_holds(mixwell.read(path), [[[1, 3], [2, np.nan]], [[5, 7], [6, 8]]], ["a", "b[1]"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": [1, 2], "b": [1]}]', "b has 1 draw in chain 1"),
        ('[{"a": [1, "x"]}]', "a in chain 1 is not a list of numbers"),
        ('[{"a": [1]}, {"b": [1]}]', "it lacks a"),
        ('[{"a": [1]}, 2]', "chain 2 does not map"),
        ('[{"a": [1, 2', "cut short"),
        ('[{"a": ' + "[" * 100_000, "damaged"),
    ],
    ids=range(6),
)
def test_bad_json_is_refused(tmp_path, text, cause):
    assert cause in refusal(written(tmp_path / "a.json", text)).cause


def test_a_zip_bomb_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(_limits, "UNCHECKED_EXPANSION_BYTES", 1000)
    np.savez_compressed(tmp_path / "a.npz", x=np.zeros(1_000_000))
    assert "unpacks" in refusal(tmp_path / "a.npz").cause
