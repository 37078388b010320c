"""Time `mixwell batch` on 1,000 eight-schools fits, as a whole process, beside loadtxt and ArviZ.

Run `python -m bench.batch`. With `--memory` it compares peak memory at 1,000 and 10,000 fits. With
`--cluster` it gives the command's share of all the work, beside 8 Dask workers on this machine.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from mixwell._base.text import table
from mixwell.batch import read_results

EXAMPLES = Path(__file__).parents[1] / "examples"
MODELS = ("eight_schools", "eight_schools_centered")
VERDICTS = dict(zip(MODELS, ("pass", "fail"), strict=True))
FITS, MANY_FITS, ROUNDS = 1000, 10_000, 3
CLUSTER_FITS, WORKERS = 5000, 8
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# The peers time their loops alone, on a sample of the fits. Our time includes starting up.
LOADTXT_LOOP = """
import sys, time, pathlib, numpy
start = time.process_time()
for index in range(int(sys.argv[2])):
    for file in pathlib.Path(sys.argv[1], f"fit_{index}").glob("*.csv"):
        with file.open() as lines:
            {reading}
print(time.process_time() - start)
"""
LOADTXT_CALLS = {
    "numpy.loadtxt below the header": (
        'next(line for line in lines if line[:4] == "lp__"); numpy.loadtxt(lines, delimiter=",")'
    ),
    # Several marks of a comment take loadtxt off its quick path.
    "numpy.loadtxt in one call": 'numpy.loadtxt(lines, delimiter=",", comments=["#", "lp__"])',
}
# ArviZ 1 has no reader of Stan's files, so it gets the quick loadtxt.
ARVIZ_LOOP = """
import sys, time, pathlib, numpy, arviz
start = time.process_time()
for index in range(int(sys.argv[2])):
    chains = []
    for file in pathlib.Path(sys.argv[1], f"fit_{index}").glob("*.csv"):
        with file.open() as lines:
            names = next(line for line in lines if line[:4] == "lp__").strip().split(",")
            chains.append(numpy.loadtxt(lines, delimiter=","))
    values = numpy.array(chains)
    variables = [at for at, name in enumerate(names) if name == "lp__" or name[-2:] != "__"]
    fit = arviz.from_dict({"posterior": {"x": values[:, :, variables]}})
    table = arviz.summary(fit, kind="diagnostics")
    divergences = values[:, :, names.index("divergent__")].sum()
    worst = table["r_hat"].max(), table["ess_bulk"].min(), divergences
print(time.process_time() - start)
"""


def write_fits(folder: Path, count: int, models: Sequence[str] = MODELS) -> Path:
    """Alternate the example fits, as hard links. Each is still read and checked in full."""
    for model in models:
        shutil.copytree(EXAMPLES / model, folder / model)
    for index in range(count):
        fit = folder / "runs" / f"fit_{index}"
        fit.mkdir(parents=True)
        for chain in (folder / models[index % len(models)]).glob("*.csv"):
            (fit / chain.name).hardlink_to(chain)
    return folder / "runs"


def command(root: Path, out: Path, *options: str) -> list[str]:
    return [sys.executable, "-m", "mixwell", "batch", str(root), "--out", str(out), *options]


def check_rows(out: Path, count: int, models: Sequence[str] = MODELS) -> None:
    expected = [VERDICTS[models[index % len(models)]] for index in range(count)]
    if [row.verdict for row in read_results(out)] != expected:
        sys.exit(f"{out.name} does not hold the expected verdicts")


def seconds(root: Path, out: Path, *options: str) -> tuple[float, float]:
    """Give the CPU time of the command with its children, and the wall time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command(root, out, *options), capture_output=True)
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - start
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall


def peer_seconds(loop: str, root: Path, fits: int) -> float:
    script = [sys.executable, "-W", "ignore", "-c", loop, str(root), str(fits)]
    return float(subprocess.check_output(script)) * FITS / fits


def one_round(root: Path, folder: Path) -> dict[str, tuple[float, float]]:
    """Time each contender once. Taking turns shares out any disturbance."""
    folder.mkdir()
    ours = {
        "mixwell batch --threads 1": seconds(root, folder / "one.jsonl", "--threads", "1"),
        "mixwell batch, all cores": seconds(root, folder / "all.jsonl"),
        "mixwell batch again, nothing changed": seconds(root, folder / "all.jsonl"),
    }
    for name in ("one.jsonl", "all.jsonl"):
        check_rows(folder / name, FITS)
    return ours | {
        name: (peer_seconds(LOADTXT_LOOP.replace("{reading}", call), root, FITS // 5), 0)
        for name, call in LOADTXT_CALLS.items()
    }


def compare_times(folder: Path, peer_fits: int) -> None:
    root = write_fits(folder, FITS)
    rounds = [one_round(root, folder / str(number)) for number in range(ROUNDS)]
    best = {name: min(each[name] for each in rounds) for name in rounds[0]}
    floors = {name: best.pop(name)[0] for name in LOADTXT_CALLS}
    times = {name: (cpu, f"{wall:.2f}") for name, (cpu, wall) in best.items()}
    times |= {f"{name}, from {FITS // 5} fits": (cpu, "") for name, cpu in floors.items()}
    if peer_fits:
        times[f"ArviZ loop, from {peer_fits} fits"] = peer_seconds(ARVIZ_LOOP, root, peer_fits), ""
    rows = [
        [name, f"{cpu:.2f}", wall, *(f"{cpu / floor:.2f}" for floor in floors.values())]
        for name, (cpu, wall) in times.items()
    ]
    print(
        table([f"{FITS:,} fits", "CPU seconds", "wall seconds", "of loadtxt", "of one call"], rows)
    )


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


@contextmanager
def dask_cluster(file: Path) -> Iterator[list[psutil.Popen]]:
    """Start a scheduler and its workers, which listen on this machine's loopback address only."""
    from distributed import Client

    def start(*arguments: str) -> psutil.Popen:
        dask = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", file]
        return psutil.Popen(dask, cwd=file.parent, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    try:
        processes += [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(WORKERS)]
        with Client(scheduler_file=str(file)) as client:
            client.wait_for_workers(WORKERS, timeout=300)
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def cpu_seconds(processes: Sequence[psutil.Popen]) -> float:
    """Add up the time of the processes, and of their children, whether alive or ended."""
    family = [each for process in processes for each in (process, *process.children())]
    return sum(sum(each.cpu_times()[:4]) for each in family)


def compare_shares(folder: Path) -> None:
    root, out, file = write_fits(folder, CLUSTER_FITS), folder / "out.jsonl", folder / "dask.json"
    with dask_cluster(file) as processes:
        before = cpu_seconds(processes)
        own, _ = seconds(root, out, "--scheduler-file", str(file))
        # The workers end their children shortly after the command does.
        time.sleep(2)
        others = cpu_seconds(processes) - before
    check_rows(out, CLUSTER_FITS)
    header = ["fits", "the command, CPU s", f"scheduler and {WORKERS} workers", "its share"]
    row = [f"{CLUSTER_FITS:,}", f"{own:.1f}", f"{others:.1f}", f"{own / (own + others):.3f}"]
    print(table(header, [row]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true", help="measure memory, not time")
    parser.add_argument("--cluster", action="store_true", help="measure the command's share")
    parser.add_argument("--peer-fits", type=int, default=30, help="fits to time ArviZ on")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.memory:
            compare_memory(Path(folder))
        elif args.cluster:
            compare_shares(Path(folder))
        else:
            compare_times(Path(folder), min(args.peer_fits, FITS))


if __name__ == "__main__":
    main()
