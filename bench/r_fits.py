"""Time `mixwell check` on a large stanfit, and `mixwell batch` on 1,000 small ones.

Run `python -m bench.r_fits`. The large fit is laid out and compressed as saveRDS does it, without
its warm-up, and then with it as RStan saves it by default. Give `--fit FILE` to use a real fit.
Times are the CPU time of a whole process on one thread.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import mixwell
from bench.stan_fit import CHAINS, DRAWS, measure
from bench.timing import print_table
from tests.support import r_files

MIXWELL = [sys.executable, "-m", "mixwell"]
SMALL_FIT = Path(__file__).parents[1] / "tests/data/r_fits/stanfit.rds"
INFLATERS = {
    "zlib": "import gzip, sys\nfile = gzip.open(sys.argv[1])\nwhile file.read(1 << 20): pass",
    "ISA-L": "from isal import igzip\nimport sys\nfile = igzip.open(sys.argv[1])\n"
    "while file.read(1 << 20): pass",
}


def write_stanfit(path: Path, megabytes: float, warmup: int) -> Path:
    count = round(megabytes * 1e6 / (8 * CHAINS * (warmup + DRAWS)))
    values = np.random.default_rng(0).normal(size=(CHAINS, count, warmup + DRAWS)).swapaxes(1, 2)
    stats = {"divergent__": np.zeros(values.shape[:2]), "energy__": values[:, :, 0]}
    names = [f"x[{index + 1}]" for index in range(count)]
    return r_files.write_rds(path, r_files.stanfit(values, names, stats, warmup), compress=True)


def large_fit(path: Path, repeats: int) -> list[str]:
    commands = {"check": [*MIXWELL, "check", "--threads", "1", path]}
    commands |= {name: [sys.executable, "-c", code, path] for name, code in INFLATERS.items()}
    rounds = [[measure(each, (0, 1)) for each in commands.values()] for _ in range(repeats)]
    ours, *floors = (min(cost.cpu_seconds for cost in costs) for costs in zip(*rounds, strict=True))
    peak = max(costs[0].megabytes for costs in rounds)
    draws = 8e-6 * np.prod(mixwell.read(path).shape)
    sizes = (f"{each:.0f}" for each in (path.stat().st_size / 1e6, draws, peak))
    ratios = (f"{each:.2f}" for each in (peak / draws, ours, *(ours / floor for floor in floors)))
    return [path.stem, *sizes, *ratios]


def batch(folder: Path, fit: Path, count: int) -> None:
    (folder / "fits").mkdir()
    for number in range(count):
        shutil.copy(fit, folder / "fits" / f"fit_{number}.rds")
    rows = folder / "rows.jsonl"
    cost = measure([*MIXWELL, "batch", folder / "fits", "-o", rows, "--threads", "1"], (0, 1))
    lines = len(rows.read_text().splitlines())
    print(f"\nbatch: {lines:,} rows for {count:,} fits, in {cost.cpu_seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=300)
    parser.add_argument("--fit", type=Path, nargs="+", help="large fits to check instead")
    parser.add_argument("--small-fit", type=Path, default=SMALL_FIT, help="what the batch repeats")
    parser.add_argument("--fits", type=int, default=1000, help="in the batch")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = args.fit or (
            write_stanfit(Path(folder, f"{name}.rds"), args.megabytes, warmup)
            for name, warmup in (("no warm-up", 0), ("with warm-up", DRAWS))
        )
        header = ["fit", "file MB", "draws MB", "peak MB", "peak/draws", "seconds"]
        header += [f"check/{name}" for name in INFLATERS]
        print_table("mixwell check", header, [large_fit(path, args.repeats) for path in paths])
        batch(Path(folder), args.small_fit, args.fits)


if __name__ == "__main__":
    main()
