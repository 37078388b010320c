"""Time `mixwell.summary` through each kind of object and binary file, beside its floor.

Run `python -m bench.inputs`. An object's floor is the summary of the same draws as a bare array. A
file's floor adds what its own library takes to read the arrays that mixwell needs. Times are CPU
time on one thread.
"""

import argparse
import tempfile
import warnings
from collections import namedtuple
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xarray as xr
import zarr
from isal import igzip

import mixwell
from bench.timing import best_cpu_seconds, print_table
from tests.support import r_files

SIZES = {"small": (4, 1000, 10), "large": (4, 1000, 800)}
# nutpie's store has a chunk for every 16 draws of a chain, and about twenty statistics.
NUTPIE_SIZES = {"small": (4, 100, 5), "large": (4, 1000, 5)}
NEEDED = ("diverging", "energy", "depth", "maxdepth_reached", "step_size", "n_steps")
UNNEEDED = tuple(f"other_{index}" for index in range(12))


def scalars(values):
    return {f"v{index}": values[:, :, index].copy() for index in range(values.shape[2])}


def columns(values):
    chain = np.repeat(np.arange(len(values)), values.shape[1])
    return {"chain": chain} | {name: each.ravel() for name, each in scalars(values).items()}


def dataset(arrays):
    return xr.Dataset({name: (("chain", "draw"), each) for name, each in arrays.items()})


def tree(values):
    return xr.DataTree.from_dict({"posterior": dataset(scalars(values))})


def vector_tree(values):
    return xr.DataTree.from_dict({"posterior": xr.Dataset({"v": (("chain", "draw", "i"), values)})})


OBJECTS = {
    "dict of scalars": scalars,
    "named tuple of scalars": lambda x: namedtuple("Point", scalars(x))(**scalars(x)),
    "pandas": lambda x: pd.DataFrame(columns(x)),
    "polars": lambda x: pl.DataFrame(columns(x)),
    "Arrow": lambda x: pa.table(columns(x)),
    "DataTree of scalars": tree,
    "DataTree of one vector": vector_tree,
}


def read_hdf5(path):
    with h5py.File(path) as file:
        return [array[()] for group in file.values() for array in group.values() if array.ndim > 1]


def read_zarr(path):
    root = zarr.open_group(path, mode="r", use_consolidated=False)
    stats = [root["sample_stats"][name] for name in NEEDED] if "sample_stats" in root else []
    return [array[...] for array in (*root["posterior"].array_values(), *stats)]


def write_netcdf(path, values):
    """Write what h5netcdf would, which itself takes seconds for this many variables."""
    with h5py.File(path, "w") as file:
        group = file.create_group("posterior")
        for dim, size in zip(("chain", "draw"), values.shape, strict=False):
            group.create_dataset(dim, data=np.arange(size)).make_scale(dim)
        for name, each in scalars(values).items():
            array = group.create_dataset(name, data=each)
            array.dims[0].attach_scale(group["chain"])
            array.dims[1].attach_scale(group["draw"])
            array.attrs.update(_FillValue=[np.nan], _Netcdf4Coordinates=np.int32([0, 1]))


def write_emcee(path, values):
    with h5py.File(path, "w") as file:
        file.create_group("mcmc").attrs.update(nwalkers=len(values), iteration=values.shape[1])
        file["mcmc"].create_dataset("chain", data=values.swapaxes(0, 1), chunks=True)


def write_nutpie(path, values):
    root = zarr.open_group(path, mode="w")
    stats = dict.fromkeys(NEEDED, np.abs(values[:, :, 0])) | dict.fromkeys(UNNEEDED, np.nan)
    for group, arrays in {"posterior": scalars(values), "sample_stats": stats}.items():
        for name, each in arrays.items():
            layout = {"chunks": (1, 16), "dimension_names": ("chain", "draw"), "fill_value": np.nan}
            array = root.create_array(
                f"{group}/{name}", shape=values.shape[:2], dtype="f8", **layout
            )
            if name not in UNNEEDED:
                array[...] = each


def write_rds(path, values):
    r_files.write_rds(path, r_files.data_frame(columns(values)), compress=True)


# For each format: a file name, how to write it, and its library's bare read.
FILES = {
    "NetCDF of scalars": ("scalars.nc", write_netcdf, read_hdf5),
    "NetCDF of one vector": ("vector.nc", lambda to, x: vector_tree(x).to_netcdf(to), read_hdf5),
    "Zarr of one vector": ("vector.zarr", lambda to, x: vector_tree(x).to_zarr(to), read_zarr),
    "nutpie's Zarr store": ("nutpie.zarr", write_nutpie, read_zarr),
    "emcee": ("run.h5", write_emcee, read_hdf5),
    "npy": ("x.npy", np.save, np.load),
    "npz of scalars": (
        "x.npz",
        lambda to, x: np.savez(to, **scalars(x)),
        lambda at: dict(np.load(at)),
    ),
    "Parquet": (
        "x.parquet",
        lambda to, x: pq.write_table(pa.table(columns(x)), to),
        lambda at: pq.read_table(at, use_threads=False),
    ),
    "rds": ("x.rds", write_rds, lambda at: igzip.decompress(at.read_bytes())),
}


def summary(x):
    return mixwell.summary(x, threads=1)


def timed(kind, shape, folder):
    """Give the cells of one size: our time, the floor, and their ratio."""
    values = np.random.default_rng(1).normal(size=shape)
    calls = {"bare summary": partial(summary, values)}
    if kind in OBJECTS:
        calls["ours"] = partial(summary, OBJECTS[kind](values))
    else:
        name, write, read = FILES[kind]
        write(path := folder / name, values)
        calls |= {"ours": partial(summary, path), "bare read": partial(read, path)}
    times = best_cpu_seconds(calls, 3 if "nutpie" in kind else 9)
    ours, floor = times.pop("ours"), sum(times.values())
    return [f"{1000 * ours:.1f}", f"{1000 * floor:.1f}", f"{ours / floor:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="time the inputs whose names contain this")
    wanted = parser.parse_args().only
    warnings.filterwarnings("ignore", module="zarr")
    rows = []
    for kind in (name for name in (*OBJECTS, *FILES) if wanted in name):
        rows.append([kind])
        for shape in (NUTPIE_SIZES if "nutpie" in kind else SIZES).values():
            with tempfile.TemporaryDirectory() as folder:
                rows[-1] += timed(kind, shape, Path(folder))
    header = [f"{size} {cell}" for size in SIZES for cell in ("ms", "floor", "ratio")]
    print_table(f"summary of {SIZES}; nutpie: {NUTPIE_SIZES}", ["input", *header], rows)


if __name__ == "__main__":
    main()
