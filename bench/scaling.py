"""How the cost of `summary` and `diagnose` moves with the data, the size and the threads."""

import argparse
import subprocess
import sys
import time
import warnings
from functools import partial
from itertools import pairwise

import numpy as np

import mixwell
from bench.arrays import by_variable, sort_each
from bench.timing import best_seconds, print_table
from tests.support.chains import ar1

BASE = (4, 1000, 500)
summary, diagnose = (partial(call, threads=1) for call in (mixwell.summary, mixwell.diagnose))

_MEMORY_PROBE = """
import numpy as np, mixwell
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
{setup}
before = peak()
mixwell.{function}(x)
print((peak() - before) / x.nbytes)
"""
_WIDE = """
x = np.empty((4, 1000, 250, 1000 // np.dtype("{0}").itemsize), "{0}", order="{1}")
x[:] = np.random.default_rng(0).normal(size=(4, 1000, 1, 1))
"""
_LONG = """
x = np.random.default_rng(0).normal(size=({0}, 5_000_000 // {0}))
x[0, : 1_250_000] += 1
"""


def seconds_of_each(function, fits, rounds=4):
    """Fits take turns, so that all meet the same load. Within its turn each is timed thrice, since
    a large one leaves a small one a cold cache."""
    turns = [
        [best_seconds(partial(function, x), 3, time.process_time) for x in fits.values()]
        for _ in range(rounds)
    ]
    return dict(zip(fits, np.min(turns, axis=0), strict=True))


def distributions(rng):
    normal = rng.normal(size=BASE)
    outlier = normal.copy()
    outlier[2, 500] = 1e300
    kinds = {
        "normal": normal,
        "Cauchy": rng.standard_cauchy(BASE),
        "rounded to 0.1": normal.round(1),
        "Poisson(3)": rng.poisson(3, BASE).astype(float),
        "each draw repeated 4 times": np.repeat(normal[:, :250], 4, axis=1),
        "sorted": np.sort(normal.reshape(-1, BASE[2]), axis=0).reshape(BASE),
        "one outlier": outlier,
    }
    times = seconds_of_each(summary, kinds)
    rows = [[name, f"{cost / times['normal']:.2f}"] for name, cost in times.items()]
    print_table("Cost against normal draws (target: at most 3)", ["draws", "ratio"], rows)


def shifted(x):
    """Shift a quarter of the chains by one sd."""
    return x + (np.arange(len(x)) < len(x) / 4)[:, None, None]


def sizes(rng):
    series = {
        "draws": [(4, 10**power, 40) for power in (2, 3, 4, 5)],
        "chains": [(4 * 10**power, 1000, 40) for power in (0, 1, 2)],
        "variables": [(4, 1000, 4 * 10**power) for power in (1, 2, 3)],
    }
    rows = []
    for name, shapes in series.items():
        fits = {shape: ar1(rng, 0.5, shape) for shape in shapes}
        columns = [
            seconds_of_each(summary, fits),
            seconds_of_each(diagnose, fits),
            seconds_of_each(diagnose, {shape: shifted(x) for shape, x in fits.items()}),
            seconds_of_each(sort_each, {shape: by_variable(x) for shape, x in fits.items()}),
        ]
        for smaller, shape in pairwise(shapes):
            rows.append([name, str(shape), *(f"{t[shape] / t[smaller]:.1f}" for t in columns)])
    header = ["more", "up to", "summary", "diagnose", "diagnose, shifted chains", "np.sort"]
    print_table("Cost of ten times the size (target: at most 13)", header, rows)


def threads(rng):
    rows = []
    for shape, target in (((4, 1000, 2000), "1.7"), ((4, 700_000, 1), "1.6")):
        x = ar1(rng, 0.5, shape)
        calls = [partial(mixwell.summary, x, threads=count) for count in (1, 2)]
        one, two = np.min([[best_seconds(call, 3) for call in calls] for _ in range(4)], axis=0)
        rows.append([str(shape), f"{one / two:.2f}", target])
    print_table("Speed of summary on two threads, by the clock", ["shape", "gain", "target"], rows)


def _python(*arguments):
    return subprocess.run(
        [sys.executable, "-c", *arguments], check=True, capture_output=True
    ).stdout


def memory():
    cases = [
        ("summary", f"1 GB, {dtype}, {order} order", _WIDE.format(dtype, order), "0.1")
        for dtype, order in (("float64", "C"), ("float32", "F"))
    ] + [
        ("diagnose", "one failing 40 MB variable, 4 chains", _LONG.format(4), "8"),
        ("diagnose", "the same in one chain", _LONG.format(1), ""),
    ]
    rows = []
    for function, name, setup, target in cases:
        added = float(_python(_MEMORY_PROBE.format(setup=setup, function=function)))
        rows.append([function, name, f"{added:.3g}", target])
    print_table(
        "Peak memory added, over the array's size", ["of", "array", "ratio", "target"], rows
    )


def import_time():
    ours, numpy = (
        best_seconds(lambda name=name: _python(f"import {name}"), 15)
        for name in ("mixwell", "numpy")
    )
    print(f"\nimport mixwell against import numpy (target: at most 1.5): {ours / numpy:.2f}")


SECTIONS = {"distributions": distributions, "sizes": sizes, "threads": threads}


def main(seed=0, only=None):
    warnings.simplefilter("ignore", mixwell.AxisOrderWarning)
    if only:
        return SECTIONS[only](np.random.default_rng(seed))
    for section in SECTIONS.values():
        section(np.random.default_rng(seed))
    if sys.platform == "linux":
        memory()
    return import_time()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=SECTIONS)
    main(**vars(parser.parse_args()))
