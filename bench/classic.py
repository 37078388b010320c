"""mixwell.classic beside R's coda: CPU time on 4 chains of 1,000 draws, one thread.

Run `python -m bench.classic [VARIABLES]`. It needs Rscript on PATH, with coda installed. coda is
given one variable at a time, since `gelman.diag` would otherwise form every covariance.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from bench.timing import best_seconds, print_table
from mixwell import classic
from tests.support.chains import ar1

TARGET = 50
METHODS = {
    "gelman_rubin": lambda x: classic.gelman_rubin(x, threads=1).upper,
    "effective_size": lambda x: classic.effective_size(x, threads=1),
    "geweke": lambda x: classic.geweke(x, threads=1).z[0],
    "heidelberger_welch": lambda x: classic.heidelberger_welch(x, threads=1).p_value[0],
    "raftery_lewis": lambda x: classic.raftery_lewis(x, accuracy=0.0125, threads=1).total[0],
}


def time_coda(x):
    """Return the seconds and the figures of each method, or None without R and coda."""
    rscript = shutil.which("Rscript")
    if not rscript or subprocess.run([rscript, "-e", "library(coda)"], check=False).returncode:
        return None
    with tempfile.TemporaryDirectory() as folder:
        x.tofile(path := Path(folder) / "draws.bin")
        command = [rscript, Path(__file__).with_suffix(".R"), path, *map(str, x.shape)]
        output = subprocess.check_output(
            command, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
        )
    rows = [line.replace("NA", "nan").split() for line in output.splitlines()]
    return {row[0]: (float(row[1]), np.array(row[2:], dtype=float)) for row in rows}


def main(variables=1000):
    x = ar1(np.random.default_rng(0), 0.5, (4, 1000, variables))
    if (coda := time_coda(x)) is None:
        print("coda is skipped: put Rscript on PATH, with r-coda from conda-forge or Debian")
    rows = []
    for name, method in METHODS.items():
        ours, figures = best_seconds(partial(method, x), clock=time.process_time), method(x)
        cells = ["-"] * 3
        if coda:
            theirs, expected = coda[name]
            agree = np.isclose(figures, expected, rtol=1e-9, atol=1e-11, equal_nan=True).sum()
            cells = [f"{1000 * theirs:,.0f}", f"{theirs / ours:,.0f}", f"{agree:,}"]
        rows.append([name, f"{1000 * ours:.1f}", *cells, str(TARGET)])
    header = ["method", "mixwell ms", "coda ms", "ratio", "same figure", "target"]
    print_table(f"{variables:,} variables, AR(1) with phi 0.5", header, rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
