"""Time the table of a study from stored rows, beside a bare read of the same file.

Run `python -m bench.study`. Each figure is the CPU time of a whole process on one thread.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.timing import print_table
from mixwell.batch import FitRow
from mixwell.batch._tables import write_rows
from mixwell.batch._truths import as_cell
from mixwell.sbc._ranks import Ranked

NAMES = tuple(f"theta[{index}]" for index in range(1, 21))
# Each turns the file into Python's values with the usual library, and checks and keeps nothing.
BARE_READS = {
    "jsonl": "import json\nfor line in open(path): json.loads(line)",
    "csv": "import csv\nfor row in csv.reader(open(path, newline='')): pass",
    "parquet": (
        "import pyarrow.parquet as pq\n"
        "for rows in pq.ParquetFile(path).iter_batches(500, use_threads=False): rows.to_pylist()"
    ),
}


def rows(count: int) -> Iterator[FitRow]:
    """Four sizes and two methods, whose truths are drawn from the prior so that all are tested."""
    rng = np.random.default_rng(1)
    for number in range(count):
        replicate, size, method = number // 8, number // 2 % 4, number % 2
        truth = np.random.default_rng([replicate, size]).normal(size=len(NAMES))
        quantile = rng.integers(4000, size=len(NAMES)) / 4000
        mean, sd, ess, width = rng.normal([truth * 0, *[truth * 0 + 1] * 3], 0.05)
        placed = Ranked(
            *(NAMES, truth, quantile * 100 // 1, quantile, truth + mean, sd, 3000 * ess),
            *(truth * 0, 4 * width, 1.0 * (abs(quantile - 0.5) < 0.475)),
        )
        path = f"runs/n{size}/method{method}/rep{replicate}"
        fails = rng.random() < 0.1
        yield FitRow(
            *(path, "fail" if fails else "pass"),
            **dict(zip(("max_rhat", "seconds", "ess_per_second"), 1 + rng.random(3), strict=True)),
            files=tuple(f"{path}/chain_{chain}.csv" for chain in range(1, 5)),
            fingerprint=f"{number:032x}",
            next_step="retune" if fails else "none",
            calibration=as_cell(placed, 0.01, False),
            options={"truth": "truth.json"},
        )


def cost(*arguments: object) -> tuple[float, float]:
    """Give the CPU seconds and the peak megabytes of a Python process."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fits", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--formats", nargs="+", choices=BARE_READS, default=list(BARE_READS))
    args, lines = parser.parse_args(), []
    for suffix in args.formats:
        for count in args.fits:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"rows.{suffix}")
                # Another process writes the file, since a child inherits its parent's peak.
                writing = f"import bench.study as b; b.write({str(path)!r}, {count})"
                cost("-c", writing)
                bare, _ = cost("-c", f"path = {str(path)!r}\n{BARE_READS[suffix]}")
                options = ["--by", "{size}/{method}/*", "--study", Path(folder, "study.csv")]
                ours, peak = cost("-m", "mixwell", "batch", path, *options, "--exit-zero")
                figures = [path.stat().st_size / 1e6, bare, ours, ours / bare, peak]
                lines.append([suffix, f"{count:,}", *(f"{figure:.1f}" for figure in figures)])
    header = ["format", "fits", "file MB", "bare read s", "table s", "ratio", "peak MB"]
    print_table("The table of a study with 20 variables", header, lines)


def write(path: str, count: int) -> None:
    write_rows(Path(path), FitRow, rows(count))


if __name__ == "__main__":
    main()
