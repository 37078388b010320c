"""What the verdict costs beside a summary of the same draws: `python -m bench.verdict`."""

import time
from functools import partial

import numpy as np
from scipy.signal import lfilter

import mixwell
from bench.timing import best_cpu_seconds, best_seconds, print_table

SHAPES = [
    *((4, 1000, variables) for variables in (1, 10, 100, 2000)),
    *[(4, 200, 80), (1, 4000, 5), (32, 250, 100), (4, 100_000, 10)],
]


def chains(shape, phi=0.1):
    return lfilter([1], [1, -phi], np.random.default_rng(1).standard_normal(shape), axis=-2)


def seconds(function, x, repeats, **options):
    return best_seconds(partial(function, x, threads=1, **options), repeats, time.process_time)


def passing_row(shape):
    x = np.ascontiguousarray(chains(shape))
    assert mixwell.diagnose(x).ok
    repeats = 3 if x.size > 1e6 else 30
    verdict, summary = (seconds(f, x, repeats) for f in (mixwell.diagnose, mixwell.summary))
    return [
        " × ".join(f"{size:,}" for size in shape),
        f"{1e3 * verdict:.2f}",
        f"{verdict / summary:.1f}",
    ]


def eight_schools_row(name):
    draws = mixwell.read(mixwell.example(name))
    calls = {f: partial(f, draws, threads=1) for f in (mixwell.diagnose, mixwell.summary)}
    verdict, summary = best_cpu_seconds(calls, 100).values()
    figures = f"{1e3 * verdict:.2f}", f"{verdict / summary:.1f}"
    return [name, mixwell.diagnose(draws).verdict, *figures]


def shifted(x):
    x[0] += 1


def started_far(x):
    x += 8 * np.exp(-100 * np.arange(x.shape[1]) / x.shape[1])[:, None]


def growth_row(fault):
    def cost(shape):
        fault(x := np.ascontiguousarray(chains(shape)))
        return seconds(mixwell.diagnose, x, 3)

    base = cost((4, 1000, 100))
    larger = [(40, 1000, 100), (4, 10_000, 100), (4, 1000, 1000)]
    return [fault.__name__.replace("_", " "), *(f"{cost(shape) / base:.1f}" for shape in larger)]


def main():
    print_table("A passing verdict", ["draws", "ms", "summaries"], list(map(passing_row, SHAPES)))
    rows = list(map(eight_schools_row, ("eight_schools", "eight_schools_centered")))
    print_table("Stan's fits of the eight schools", ["fit", "verdict", "ms", "summaries"], rows)
    print_table(
        "A failing verdict: growth from 4 × 1,000 × 100, with ten times the",
        ["fault", "chains", "draws", "variables"],
        [growth_row(shifted), growth_row(started_far)],
    )
    x = np.random.default_rng(2).standard_normal((10_000, 4, 500, 5))
    summary = seconds(mixwell.summary, x, 2, chain_axis=1, draw_axis=2)
    many = seconds(mixwell.diagnose_many, x, 2)
    row = ["10,000 × 4 × 500 × 5", f"{many:.2f}", f"{many / summary:.1f}"]
    print_table("diagnose_many", ["fits", "seconds", "summaries"], [row])


if __name__ == "__main__":
    main()
