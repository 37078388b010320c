"""Time `mixwell check` as a whole process on 4 Stan CSV files of 1,000 draws x 5,000 parameters.

Then time reading one of them gzipped. Run `python -m bench.files`.
Use a normal install: an editable one checks its build on each import.
"""

import argparse
import gzip
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np
from isal import igzip

import mixwell
from bench.stan_fit import CHAINS, DRAWS, Cost, measure, write_chain
from bench.timing import best_cpu_seconds, print_table

PARAMETERS = 5000
LOADTXT = """
import sys, numpy
chains = []
for path in sys.argv[1:]:
    with open(path) as file:
        next(line for line in file if line.startswith("lp__"))
        chains.append(numpy.loadtxt(file, delimiter=","))
"""


def write_fit(folder: Path) -> list[Path]:
    """Write independent standard normal draws, with CmdStan's default of 8 digits."""
    paths, template = [], b",".join([b"%.8g"] * PARAMETERS)
    for chain in range(CHAINS):
        rng = np.random.default_rng(chain)
        rows = (template % tuple(rng.normal(size=PARAMETERS).tolist()) for _ in range(DRAWS))
        paths.append(folder / f"chain_{chain + 1}.csv")
        write_chain(paths[-1], PARAMETERS, rows, chain)
    return paths


def find_stansummary() -> str | None:
    cmdstan = os.environ.get("CMDSTAN")
    return shutil.which("stansummary") or (cmdstan and shutil.which(f"{cmdstan}/bin/stansummary"))


def cost(runs: Sequence[Cost]) -> tuple[float, float, float]:
    """Return the least CPU and wall seconds of a process, and its peak megabytes."""
    wall, megabytes, cpu = np.transpose(list(map(astuple, runs)))
    return cpu.min(), wall.min(), megabytes.max()


def time_commands(command: str, paths: Sequence[Path], with_stansummary: bool) -> None:
    # The command sets this for itself, and idle BLAS threads would slow the others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    loadtxt = "numpy.loadtxt (reading only)"
    commands: dict[str, list[str | Path]] = {
        "mixwell check --threads 1": [command, "check", *paths, "--threads", "1"],
        "mixwell check": [command, "check", *paths],
        loadtxt: [sys.executable, "-c", LOADTXT, *paths],
        "starting Python with NumPy": [sys.executable, "-c", "import numpy"],
    }
    # Taking turns shares out any disturbance.
    rounds = [[measure(each, (0, 1)) for each in commands.values()] for _ in range(5)]
    costs = dict(zip(commands, map(cost, zip(*rounds, strict=True)), strict=True))
    if with_stansummary and (stansummary := find_stansummary()):
        costs["stansummary"] = cost([measure([stansummary, *paths], (0, 1))])
    size = sum(path.stat().st_size for path in paths) / 1e6
    print_table(
        f"{CHAINS} files of {DRAWS:,} draws x {PARAMETERS:,} parameters, {size:.0f} MB",
        ["", "CPU s", "of loadtxt", "wall s", "peak MB"],
        [
            [name, f"{cpu:.2f}", f"{cpu / costs[loadtxt][0]:.2f}", f"{wall:.2f}", f"{peak:.0f}"]
            for name, (cpu, wall, peak) in costs.items()
        ],
    )


def time_gzip(plain: Path) -> None:
    packed = plain.with_suffix(".csv.gz")
    packed.write_bytes(gzip.compress(plain.read_bytes(), 6))

    def inflate(opener: type[gzip.GzipFile]) -> None:
        with opener(packed) as file:
            buffer = bytearray(1 << 20)
            while file.readinto(buffer):
                pass

    calls = {
        "mixwell.read, gzipped": lambda: mixwell.read(packed, threads=1),
        "mixwell.read, plain": lambda: mixwell.read(plain, threads=1),
        "inflating only, ISA-L": lambda: inflate(igzip.IGzipFile),
        "inflating only, zlib": lambda: inflate(gzip.GzipFile),
    }
    rows = [[name, f"{seconds:.3f}"] for name, seconds in best_cpu_seconds(calls).items()]
    print_table("One of those files", ["", "CPU s"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mixwell", default=shutil.which("mixwell"), help="the command to time")
    parser.add_argument(
        "--stansummary", action="store_true", help="also time it, from PATH or $CMDSTAN/bin"
    )
    args = parser.parse_args()
    if not args.mixwell:
        parser.error("mixwell is not on PATH; give --mixwell")
    if args.stansummary and not find_stansummary():
        parser.error("stansummary is not on PATH or in $CMDSTAN/bin")
    with tempfile.TemporaryDirectory() as folder:
        paths = write_fit(Path(folder))
        # Writing back the new files would otherwise compete with the first runs.
        os.sync()
        time_commands(args.mixwell, paths, args.stansummary)
        time_gzip(paths[0])


if __name__ == "__main__":
    main()
