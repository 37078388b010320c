"""Time `mixwell check` as a whole process on 4 Stan CSV files of 1,000 draws x 5,000 parameters.

Run `python -m bench.files`. Use a normal install: an editable one checks its build on each import.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.stan_fit import CHAINS, DRAWS, Cost, measure, write_chain
from mixwell._base.text import table

PARAMETERS = 5000
TARGET_RATIO, TARGET_MEGABYTES = 35, 300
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mixwell", default=shutil.which("mixwell"), help="the command to time")
    mixwell = parser.parse_args().mixwell or parser.error("mixwell is not on PATH; give --mixwell")

    with tempfile.TemporaryDirectory() as folder:
        paths = write_fit(Path(folder))
        size = sum(path.stat().st_size for path in paths) / 1e6
        # Writing back the new files would otherwise compete with the first runs.
        os.sync()
        runs = [measure([mixwell, "check", *paths], statuses=(0, 1)) for _ in range(5)]
        ours = Cost(
            float(np.median([run.seconds for run in runs])), max(run.megabytes for run in runs)
        )
        costs = {"mixwell check (median of 5)": ours}
        if stansummary := find_stansummary():
            costs["stansummary"] = measure([stansummary, *paths])
        else:
            print("stansummary is skipped: it is not on PATH or in $CMDSTAN/bin.")
        costs["numpy.loadtxt (reading only)"] = measure([sys.executable, "-c", LOADTXT, *paths])

    print(f"{CHAINS} files of {DRAWS:,} draws x {PARAMETERS:,} parameters, {size:.0f} MB")
    rows = [
        [name, f"{cost.seconds:.2f}", f"{cost.seconds / ours.seconds:.1f}", f"{cost.megabytes:.0f}"]
        for name, cost in costs.items()
    ]
    print(table(["", "seconds", "times ours", "peak MB"], rows))
    print(f"Targets: {TARGET_RATIO} times stansummary, in at most {TARGET_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
