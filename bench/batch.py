"""Time `mixwell batch` on 1,000 eight-schools fits, as a whole process, beside a loop over ArviZ.

Run `python -m bench.batch`. With `--memory` it compares peak memory at 1,000 and 10,000 fits.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bench.stan_fit import measure
from mixwell._base.text import table
from mixwell.batch import read_results

EXAMPLES = Path(__file__).parents[1] / "examples"
MODELS = ("eight_schools", "eight_schools_centered")
FITS, MANY_FITS, TARGET_RATIO = 1000, 10_000, 10
ARVIZ_LOOP = """
import sys, time, pathlib, arviz
start = time.perf_counter()
for index in range(int(sys.argv[2])):
    files = sorted(map(str, pathlib.Path(sys.argv[1], f"fit_{index}").glob("*.csv")))
    fit = arviz.from_cmdstan(files)
    table = arviz.summary(fit, kind="diagnostics")
    worst = table.r_hat.max(), table.ess_bulk.min(), int(fit.sample_stats.diverging.sum())
print(time.perf_counter() - start)
"""


def write_fits(folder: Path, count: int) -> Path:
    """Alternate the two example fits, as hard links. Each is still read and checked in full."""
    for model in MODELS:
        shutil.copytree(EXAMPLES / model, folder / model)
    for index in range(count):
        fit = folder / "runs" / f"fit_{index}"
        fit.mkdir(parents=True)
        for chain in (folder / MODELS[index % 2]).glob("*.csv"):
            (fit / chain.name).hardlink_to(chain)
    return folder / "runs"


def command(root: Path, out: Path, *options: str) -> list[str]:
    return [sys.executable, "-m", "mixwell", "batch", str(root), "--out", str(out), *options]


def check_rows(out: Path, count: int) -> None:
    if [row.verdict for row in read_results(out)] != ["pass", "fail"] * (count // 2):
        sys.exit(f"{out.name} does not hold the expected verdicts")


def seconds(root: Path, out: Path, *options: str) -> float:
    cost = measure(command(root, out, *options), statuses=(1,))
    check_rows(out, FITS)
    return cost.seconds


def compare_times(folder: Path, peer_fits: int) -> None:
    root = write_fits(folder, FITS)
    ours = {
        "mixwell batch, all cores": seconds(root, folder / "all.jsonl"),
        "mixwell batch --threads 1": seconds(root, folder / "one.jsonl", "--threads", "1"),
    }
    rerun = seconds(root, folder / "all.jsonl")
    loop = [sys.executable, "-W", "ignore", "-c", ARVIZ_LOOP, str(root), str(peer_fits)]
    peer = float(subprocess.check_output(loop)) * FITS / peer_fits
    rows = [[f"ArviZ loop, from {peer_fits:,} fits, less import", f"{peer:.1f}", "", ""]]
    rows += [[name, f"{t:.2f}", f"{peer / t:.1f}", f"{TARGET_RATIO}"] for name, t in ours.items()]
    rows += [["mixwell batch again, nothing changed", f"{rerun:.2f}", "", ""]]
    print(table([f"{FITS:,} fits", "seconds", "times faster", "target"], rows))


def peak_megabytes(arguments: list[str]) -> float:
    """Sample the resident memory of the command and its children together."""
    process, peak = psutil.Popen(arguments, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            sizes = {each.pid: each.memory_info().rss for each in [process, *process.children()]}
            # Until it starts its own program, a child reports its parent's memory.
            if len(set(sizes.values())) == len(sizes):
                peak = max(peak, sum(sizes.values()))
        time.sleep(0.05)
    return peak / 1e6


def compare_memory(folder: Path) -> None:
    rows = []
    for count in (FITS, MANY_FITS):
        root, out = write_fits(folder / str(count), count), folder / f"{count}.jsonl"
        variables = folder / f"{count}.csv"
        arguments = command(root, out, "--threads", "2", "--per-variable", str(variables))
        rows.append([f"{count:,}", *(f"{peak_megabytes(arguments):.0f}" for _ in range(2))])
        check_rows(out, count)
    print(table(["fits", "peak MB, first run", "peak MB, rerun"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true", help="measure memory, not time")
    parser.add_argument("--peer-fits", type=int, default=300, help="fits to time ArviZ on")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.memory:
            compare_memory(Path(folder))
        else:
            compare_times(Path(folder), min(args.peer_fits, FITS))


if __name__ == "__main__":
    main()
