"""Ways to hold the same (chain, draw) variables and statistics."""

import json
from collections import namedtuple
from dataclasses import make_dataclass

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import xarray as xr

import mixwell
from support.r_files import data_frame, write_rds
from support.reading import written


def frame(variables, stats):
    arrays = variables | stats
    chains, draws = next(iter(arrays.values())).shape
    columns = {name: array.ravel() for name, array in arrays.items()}
    return pd.DataFrame({"chain": np.repeat(np.arange(chains) + 1, draws), **columns})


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
# A field's name must be a public identifier.
FIELDS = ("named tuple", "dataclass")
# These keep statistics apart from variables.
DECLARING = ("Draws with stats", "DataTree", "NetCDF", "Zarr")
