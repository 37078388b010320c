"""The same draws, flags and weights get the same report in every container and format."""

import json
from collections import namedtuple
from dataclasses import make_dataclass

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import mixwell
from support.r_files import data_frame, write_rds
from support.reading import assert_holds, normal, written

pytestmark = pytest.mark.filterwarnings("ignore:::zarr")


def frame(variables, stats):
    arrays = variables | stats
    chains, draws = next(iter(arrays.values())).shape
    columns = {name: array.ravel() for name, array in arrays.items()}
    return pd.DataFrame({"chain": np.repeat(np.arange(chains), draws), **columns})


def dataset(arrays):
    return xr.Dataset({name: (("chain", "draw"), array) for name, array in arrays.items()})


def tree(variables, stats):
    return xr.DataTree.from_dict({"posterior": dataset(variables), "sample_stats": dataset(stats)})


def saved(name, write):
    def save(variables, stats, folder):
        write(variables, stats, folder / name)
        return folder / name

    return save


def write_json(variables, stats, path):
    arrays = {name: array.astype(float) for name, array in (variables | stats).items()}
    chains = [dict(zip(arrays, rows, strict=True)) for rows in zip(*arrays.values(), strict=True)]
    written(path, json.dumps(chains, default=np.ndarray.tolist))


CONTAINERS = {
    "dict": lambda v, s, _: v | s,
    "named tuple": lambda v, s, _: namedtuple("Fit", v | s)(**v, **s),
    "dataclass": lambda v, s, _: make_dataclass("Fit", v | s)(**v, **s),
    "list of chains": lambda v, s, _: [
        {name: array[chain] for name, array in (v | s).items()} for chain in range(len(v["a"]))
    ],
    "Draws with stats": lambda v, s, _: mixwell.Draws(np.dstack([*v.values()]), [*v], stats=s),
    "Draws with columns": lambda v, s, _: mixwell.Draws(np.dstack([*(v | s).values()]), [*v, *s]),
    "pandas": lambda v, s, _: frame(v, s),
    "polars": lambda v, s, _: pl.from_pandas(frame(v, s)),
    "Arrow": lambda v, s, _: pa.table(frame(v, s)),
    "Dataset": lambda v, s, _: dataset(v | s),
    "coordinates": lambda v, s, _: dataset(v | s).set_coords([*s]),
    "Dask": lambda v, s, _: dataset({n: da.from_array(each) for n, each in (v | s).items()}),
    "DataTree": lambda v, s, _: tree(v, s),
    "CSV": saved("a.csv", lambda v, s, to: frame(v, s).to_csv(to, index=False, na_rep="NA")),
    "Parquet": saved("a.parquet", lambda v, s, to: frame(v, s).to_parquet(to)),
    "NetCDF": saved("a.nc", lambda v, s, to: tree(v, s).to_netcdf(to, engine="h5netcdf")),
    "Zarr": saved("a.zarr", lambda v, s, to: tree(v, s).to_zarr(to, consolidated=False)),
    "npz": saved("a.npz", lambda v, s, to: np.savez(to, **v, **s)),
    "JSON": saved("a.json", write_json),
    "rds": saved("a.rds", lambda v, s, to: write_rds(to, data_frame(frame(v, s).astype(float)))),
}
# The names that each sampler gives to divergences, energy and step size.
SPELLINGS = [
    ("divergent__", "energy__", "stepsize__"),
    ("diverging", "energy", "step_size"),
    ("sampler_0__diverging", "sampler_0__energy", "sampler_0__step_size"),
    ("is_divergent", "energy", "step_size"),
    ("numerical_error", "hamiltonian_energy", "step_size"),
]


@pytest.fixture(params=CONTAINERS)
def contain(request, tmp_path):
    return lambda variables, stats: CONTAINERS[request.param](variables, stats, tmp_path)


def verdict(x):
    report = mixwell.diagnose(x)
    figures = [report.summary[column].tolist() for column in ("mean", "rhat", "ess_bulk")]
    checks = [report.hmc.divergences.tolist(), report.hmc.ebfmi.tolist()]
    return report.ok, [(each.code, each.severity) for each in report.findings], figures, checks


@pytest.mark.parametrize("seed", range(len(SPELLINGS)))
def test_one_fit_has_one_verdict(contain, seed):
    rng = np.random.default_rng(seed)
    size = (rng.integers(2, 6), rng.integers(200, 400))
    shift = seed % 2 * np.arange(size[0])[:, np.newaxis]
    variables = {"a": rng.normal(size=size) + shift, "weight": rng.gamma(9, size=size)}
    flags = rng.random(size) < 0.02 * (seed != 2)
    recorded = (flags, rng.normal(size=size), np.tile(rng.random((size[0], 1)), size[1]))
    standard = dict(zip(("divergent", "energy", "step_size"), recorded, strict=True))
    x = contain(variables, dict(zip(SPELLINGS[seed], recorded, strict=True)))

    draws, values = mixwell.read(x), np.dstack([*variables.values()])
    assert_holds(draws, values, variables)
    np.testing.assert_equal(draws.stats, standard)
    found = verdict(x)
    assert found == verdict(mixwell.Draws(values, [*variables], stats=standard))
    assert (("divergences", "fail") in found[1]) == flags.any()


@pytest.mark.parametrize("name", ["log_weight", "weights"])
def test_weights_are_never_ignored(contain, name):
    weights = np.exp(normal(2, 30, seed=1))
    weights /= weights.sum()
    x = contain({"a": normal(2, 30)}, {name: np.log(weights) if "log" in name else weights})
    np.testing.assert_allclose(mixwell.read(x).log_weights, np.log(weights), rtol=1e-14)
    with pytest.raises(mixwell.InputError, match="importance weights"):
        mixwell.rhat(x)


@pytest.mark.parametrize("container", [name for name in CONTAINERS if "Draws" not in name])
def test_padding_ends_a_chain_and_its_last_rows_stay_in_sight(container, tmp_path):
    values, energy, flags = normal(3, 40), normal(3, 40, seed=1), np.zeros((3, 40))
    flags[2, 35] = 1
    for array in (values, energy, flags):
        array[0, 30:] = array[2, 37:] = np.nan
    x = CONTAINERS[container]({"a": values}, {"diverging": flags, "energy": energy}, tmp_path)
    draws = mixwell.read(x)
    assert_holds(draws, values[:, :30])
    assert draws.provenance.chain_lengths == (30, 40, 37)
    assert_holds(draws.surplus[2], values[2:, 30:37])
    divergences = {chain: rows.stats["divergent"].sum() for chain, rows in draws.surplus.items()}
    assert divergences == {1: 0, 2: 1}
