"""How the cost of `mixwell.summary` moves with the data, the size and the threads."""

import argparse
import subprocess
import sys
import warnings

import numpy as np

import mixwell
from bench.timing import best_seconds, print_table
from tests.support.chains import ar1

BASE = (4, 1000, 1000)

_MEMORY_PROBE = """
import sys, numpy as np, mixwell
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
dtype, order = sys.argv[1:]
x = np.empty((4, 1000, 250, 1000 // np.dtype(dtype).itemsize), dtype, order=order)
x[:] = np.random.default_rng(0).normal(size=(4, 1000, 1, 1))
before = peak()
mixwell.summary(x)
print((peak() - before) / x.nbytes)
"""


def seconds(x, threads=1):
    return best_seconds(lambda: mixwell.summary(x, threads=threads))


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
    times = {name: seconds(x) for name, x in kinds.items()}
    rows = [[name, f"{time / times['normal']:.2f}"] for name, time in times.items()]
    print_table("Cost against normal draws (target: at most 3)", ["draws", "ratio"], rows)


def sizes(rng):
    series = {
        "draws": [(4, 10**power, 100) for power in (2, 3, 4, 5)],
        "chains": [(4 * 10**power, 1000, 100) for power in (0, 1, 2)],
        "variables": [(4, 1000, 10**power) for power in (2, 3, 4)],
    }
    rows = []
    for name, shapes in series.items():
        times = [seconds(ar1(rng, 0.5, shape)) for shape in shapes]
        growth = ["", *(f"{ratio:.1f}" for ratio in np.divide(times[1:], times[:-1]))]
        for shape, time, ratio in zip(shapes, times, growth, strict=True):
            rows.append([name, str(shape), f"{1e3 * time:,.1f}", ratio])
    print_table("Ten times the size (target: at most 15)", ["more", "shape", "ms", "growth"], rows)


def threads(rng):
    x = ar1(rng, 0.5, (4, 1000, 2000))
    print(f"\nTwo threads against one (target: 1.7): {seconds(x, 1) / seconds(x, 2):.2f}")


def _python(*arguments):
    return subprocess.run(
        [sys.executable, "-c", *arguments], check=True, capture_output=True
    ).stdout


def memory():
    rows = [
        [dtype, order, f"{float(_python(_MEMORY_PROBE, dtype, order)):.1%}"]
        for dtype in ("float64", "float32")
        for order in "CF"
    ]
    print_table("Memory added to a 1 GB array (target: 10%)", ["dtype", "order", "added"], rows)


def import_time():
    ours, numpy = (
        best_seconds(lambda name=name: _python(f"import {name}"), 15)
        for name in ("mixwell", "numpy")
    )
    print(f"\nimport mixwell against import numpy (target: at most 1.5): {ours / numpy:.2f}")


def main():
    warnings.simplefilter("ignore", mixwell.AxisOrderWarning)
    for section in (distributions, sizes, threads):
        section(np.random.default_rng(0))
    if sys.platform == "linux":
        memory()
    import_time()


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
