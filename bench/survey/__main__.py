"""Time every public function and command through each kind of input, beside a peer or the floor.

Times are CPU milliseconds on one thread. Commands run in this process, so only a batch, which
starts another, pays for Python's start. Plots are built but not rendered. The first row of each
table is the floor: one sort of the draws, or a file's bare read. The ratio is that of the first
input to arviz-stats, or else to its floor on as many variables.
"""

import argparse
import contextlib
import functools
import gc
import io
import os
import resource
import tempfile
import time
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits

from bench import inputs
from bench.arrays import by_variable, for_arviz
from bench.survey.recipes import KINDS, LEFT_OUT, public_calls, recipe_for
from bench.timing import best_seconds, print_table
from tests.support.stan_files import write_fit

SIZES = {"small": (4, 250, 2), "large": (4, 1000, 100)}
SECONDS_FOR_REPEATS = 0.01


def peer(function, **options):
    return functools.partial(getattr(array_stats, function), **options)


PEERS = {
    "autocorrelation": peer("autocorr"),
    "ess_bulk": peer("ess", method="bulk"),
    "ess_interval": peer("ess", method="local", prob=(0.1, 0.2)),
    "ess_mean": peer("ess", method="mean"),
    "ess_median": peer("ess", method="median"),
    "ess_quantile": peer("ess", method="quantile", prob=0.1),
    "ess_sd": peer("ess", method="sd"),
    "ess_tail": peer("ess", method="tail", prob=(0.05, 0.95)),
    "hdi": peer("hdi", prob=0.9, axis=(1, 2)),
    "mcse_mean": peer("mcse", method="mean"),
    "mcse_median": peer("mcse", method="median"),
    "mcse_quantile": peer("mcse", method="quantile", prob=0.1),
    "mcse_sd": peer("mcse", method="sd"),
    "pareto_khat": peer("pareto_khat"),
    "rhat": peer("rhat"),
    "rhat_basic": peer("rhat", method="split"),
    "rhat_nested": peer("rhat_nested", superchain_ids=[0, 0, 1, 1], method="identity"),
    "importance.psis": peer("psislw", axis=(1, 2)),
}


def read_stan(folder):
    files = (path.read_text().splitlines() for path in folder.iterdir())
    tables = ([line for line in lines if not line.startswith("#")] for lines in files)
    return [np.loadtxt(lines, delimiter=",", skiprows=1) for lines in tables]


IN_MEMORY = {
    "array": np.asarray,
    "dict": inputs.scalars,
    "frame": inputs.OBJECTS["pandas"],
    "DataTree": inputs.tree,
}
BARE_READS = {"Stan CSV": read_stan, "NetCDF": inputs.read_hdf5}


@functools.cache
def fit(folder, kind, shape, prepare=np.asarray):
    values = prepare(np.random.default_rng(1).normal(size=shape))
    if kind in IN_MEMORY:
        return IN_MEMORY[kind](values)
    path = Path(tempfile.mkdtemp(dir=folder))
    if kind == "Stan CSV":
        write_fit(path, values)
        return path
    inputs.write_netcdf(path / "fit.nc", values)
    return path / "fit.nc"


def cpu_seconds():
    """Count children too, since a batch reads its fits in other processes."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def milliseconds(call, *arguments):
    """Give the best of as many calls as fit in a moment. None sees what another wrote."""
    times = []
    while sum(times) < SECONDS_FOR_REPEATS and len(times) < 5:
        with (
            tempfile.TemporaryDirectory() as empty,
            contextlib.chdir(empty),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            gc.disable()
            times.append(best_seconds(lambda: call(*arguments), 1, cpu_seconds))
            gc.enable()
        plt.close("all")
    return 1000 * min(times)


@functools.cache
def floor(folder, kind, shape):
    if kind in BARE_READS:
        return milliseconds(BARE_READS[kind], fit(folder, kind, shape))
    return milliseconds(np.sort, by_variable(fit(folder, "array", shape)))


def row(name, function, shape, folder):
    recipe = recipe_for(name, function)
    call = functools.partial(recipe.call, function)
    if not recipe.kinds:
        milliseconds(call, None)
        return [name, f"{milliseconds(call, None):.2f}"]
    shape = (*shape[:2], min(shape[2], recipe.variables or shape[2]))
    fits = {kind: fit(folder, kind, shape, recipe.prepare) for kind in recipe.kinds}
    first = recipe.kinds[0]
    # The first call pays for imports and for tables that are simulated once.
    milliseconds(call, fits[first])
    times = {kind: milliseconds(call, x) for kind, x in fits.items()}
    if name in PEERS:
        beside, base = "arviz-stats", milliseconds(PEERS[name], for_arviz(fits[first]))
    else:
        beside, base = "read" if first in BARE_READS else "sort", floor(folder, first, shape)
    cells = [f"{times[kind]:.2f}" if kind in times else "" for kind in KINDS]
    return [name, str(shape[2]), *cells, beside, f"{times[first] / base:.2f}"]


def survey(calls, sizes, folder):
    with_draws = {name: f for name, f in calls.items() if recipe_for(name, f).kinds}
    for shape in sizes if with_draws else ():
        floors = [f"{floor(folder, kind, shape):.2f}" for kind in KINDS]
        rows = [["floor", str(shape[2]), *floors, "", ""]]
        rows += [row(name, f, shape, folder) for name, f in with_draws.items()]
        header = ["ms", "variables", *KINDS, "beside", "ratio"]
        print_table(f"{shape[0]} chains of {shape[1]:,} draws", header, rows)
    if rows := [row(name, f, None, folder) for name, f in calls.items() if name not in with_draws]:
        print_table("Calls that take no draws", ["call", "ms"], rows)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m bench.survey", description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="time the names that contain these")
    parser.add_argument("--size", choices=SIZES, help="time this size alone")
    args = parser.parse_args(arguments)
    calls = {name: f for name, f in public_calls().items() if any(s in name for s in args.only)}
    if not calls:
        parser.error("no public function or command has such a name")
    timed = {name: f for name, f in calls.items() if name not in LEFT_OUT}
    with tempfile.TemporaryDirectory() as folder:
        survey(timed, [SIZES[args.size]] if args.size else SIZES.values(), folder)
    if reasons := [f"{name}: {LEFT_OUT[name]}" for name in calls if name in LEFT_OUT]:
        print("\nLeft out", *reasons, sep="\n")


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    plt.switch_backend("agg")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
