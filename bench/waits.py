"""Time the jobs that users wait for, each as a multiple of its floor: `python -m bench.waits`.

All figures are CPU time on one thread. Use a normal install: an editable one checks its build on
each import, which a batch would pay twice.
"""

import argparse
import os
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import mixwell
from bench import batch
from bench.arrays import STANDARD, ours_and_sort, with_a_start
from bench.timing import best_cpu_seconds, print_table
from tests.support.chains import ar1

TALL = (100_000, 20)
FORMATS = {"8 digits": "%.8g", "repr": "%r", "%.18e": "%.18e"}
SHORT_SHAPES = {(4, 110, 4000): 1.8, (900, 18, 120): 1.5}


def write_table(path, values, spec):
    line = ",".join([spec] * values.shape[1]) + "\n"
    with path.open("w") as file:
        file.write(",".join(f"x{column}" for column in range(values.shape[1])) + "\n")
        file.writelines(line % tuple(row) for row in values.tolist())


def text_rows(rng, folder):
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars

    values, calls = rng.normal(size=TALL) * 10.0 ** rng.integers(-2, 3, TALL[1]), {}
    for number, (name, spec) in enumerate(FORMATS.items()):
        write_table(path := folder / f"table_{number}.csv", values, spec)
        calls[name] = partial(mixwell.read, path, threads=1)
        calls[name, "polars"] = partial(polars.read_csv, path)
    times = best_cpu_seconds(calls, 7)
    for name in FORMATS:
        job, is_long = f"read a tall table, {name}", name != "8 digits"
        yield job, "polars", times[name] / times[name, "polars"], 0.5 if is_long else None
        if is_long:
            yield job, "our 8 digits", times[name] / times["8 digits"], 2.2


def batch_ratio(folder, models):
    root, out = batch.write_fits(folder, batch.FITS, models), folder / "out.jsonl"
    fits = [sorted(fit.iterdir()) for fit in root.iterdir()]

    def loop():
        for files in fits:
            mixwell.summary(mixwell.read(files, threads=1), threads=1)

    rounds = []
    for _ in range(2):
        out.unlink(missing_ok=True)
        ours, _ = batch.seconds(root, out, "--threads", "1")
        batch.check_rows(out, batch.FITS, models)
        rounds.append((ours, best_cpu_seconds({"loop": loop}, 1)["loop"]))
    ours, floor = np.min(rounds, axis=0)
    return ours / floor


def batch_rows(folder):
    for name, models in {"all pass": batch.MODELS[:1], "half fail": batch.MODELS}.items():
        job = f"batch of {batch.FITS:,} eight-schools fits, {name}"
        yield job, "loop of summary(read())", batch_ratio(folder / name, models), 1.6


def small_fit_rows():
    for model, verdict in batch.VERDICTS.items():
        fit = mixwell.read(batch.EXAMPLES / model)
        calls = {f: partial(f, fit, threads=1) for f in (mixwell.diagnose, mixwell.summary)}
        ours, floor = best_cpu_seconds(calls, 100).values()
        yield f"diagnose one such fit: {verdict}", "summary", ours / floor, 1.6


def array_rows(rng):
    for shape, target in SHORT_SHAPES.items():
        ours, sort = ours_and_sort(mixwell.summary, ar1(rng, 0.5, shape), 15)
        yield f"summary of {shape[0]} x {shape[1]} draws", "sort", ours / sort, target
    ours, sort = ours_and_sort(mixwell.diagnose, with_a_start(ar1(rng, 0.5, STANDARD)))
    yield "diagnose with a start to drop", "sort", ours / sort, 2.8


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["text", "batch", "small", "arrays"], nargs="+")
    args = parser.parse_args()
    warnings.simplefilter("ignore", mixwell.AxisOrderWarning)
    rng = np.random.default_rng(args.seed)
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "text": text_rows(rng, Path(folder)),
            "batch": batch_rows(Path(folder)),
            "small": small_fit_rows(),
            "arrays": array_rows(rng),
        }
        rows = [
            [job, floor, f"{ratio:.2f}", str(target or "")]
            for name in args.only or parts
            for job, floor, ratio, target in parts[name]
        ]
    print_table("Where users wait", ["job", "floor", "times the floor", "target"], rows)


if __name__ == "__main__":
    main()
