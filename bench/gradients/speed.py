"""What gradients add to a verdict, and `stein_discrepancy` beside stein-thinning.

Run `python -m bench.gradients.speed`. All figures are CPU time on one thread.
"""

import time
from functools import partial

import numpy as np
from stein_thinning.kernel import make_imq
from stein_thinning.stein import ksd
from threadpoolctl import threadpool_limits

import mixwell
from bench.timing import best_cpu_seconds, print_table

SHAPES = [(4, 1000, count) for count in (10, 100, 1000, 10_000)]
SHAPES += [(4, 64, count) for count in (10_000, 100_000, 1_000_000)]


def verdict_row(shape):
    # Logistic draws, since a normal target would skip the tests of shape.
    x = np.random.default_rng(0).logistic(size=shape)
    x = x.astype(np.float32) if shape[1] < 100 else x
    calls = {
        "summary": partial(mixwell.summary, x, threads=1),
        "plain": partial(mixwell.diagnose, x, threads=1),
        "tested": partial(mixwell.diagnose, x, gradients=-np.tanh(x / 2), threads=1),
    }
    summary, plain, tested = best_cpu_seconds(calls, min(max(10**7 // x.size, 2), 30)).values()
    added = tested - plain
    figures = 1e3 * summary, 1e3 * added, added / summary, 1e9 * added / x.size
    return [" x ".join(map(str, shape)), *(f"{figure:,.2f}" for figure in figures)]


def discrepancy():
    x = np.random.default_rng(0).normal(size=(4000, 50))
    g, start = -1.1 * x, time.process_time()
    kernel = make_imq(x, "med")
    theirs = ksd(lambda i, j: kernel(x[i], x[j], g[i], g[j]), len(x))[-1]
    their_seconds = time.process_time() - start
    ours = partial(mixwell.multivariate.stein_discrepancy, x[None], g[None], threads=1)
    [seconds] = best_cpu_seconds({"ours": ours}).values()
    print(
        f"\nstein_discrepancy of 4,000 x 50: {seconds:.3f} s, {their_seconds / seconds:.0f} times "
        f"as fast as stein-thinning, and equal to {abs(ours() / theirs - 1):.0e}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        header = ["shape", "summary, ms", "added, ms", "in summaries", "ns per value"]
        print_table("The test of gradients", header, list(map(verdict_row, SHAPES)))
        discrepancy()
