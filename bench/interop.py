"""Time arviz-stats on 1,000 variables, with its own engine and with the kernels."""

import argparse
import time
from functools import partial

import arviz_base
import arviz_stats
import numpy as np

from bench.timing import best_seconds
from mixwell._base.text import table
from mixwell.interop import accelerate_arviz
from tests.support.chains import ar1

SHAPE, PHI, TARGET = (4, 1000, 1000), 0.5, 20


def timed(call, clock, repeats):
    """Return the best time, and the figures of the last call."""
    results = []
    seconds = best_seconds(lambda: results.append(call()), repeats, clock)
    last = results[-1]
    return seconds, np.asarray(last["x"] if hasattr(last, "children") else last, dtype=float)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="use CPU time, for a busy machine")
    clock = time.process_time if parser.parse_args().cpu else time.perf_counter
    x = ar1(np.random.default_rng(1), PHI, SHAPE)
    tree = arviz_base.from_dict({"posterior": {"x": x}})
    fit = arviz_base.from_dict({"posterior": {"x": x[:, :, :3]}, "log_likelihood": {"y": x / 3}})
    calls = {
        "rhat, DataTree": partial(arviz_stats.rhat, tree),
        "ess bulk, DataTree": partial(arviz_stats.ess, tree),
        "ess tail, DataTree": partial(arviz_stats.ess, tree, method="tail"),
        "mcse mean, DataTree": partial(arviz_stats.mcse, tree),
        "hdi, DataTree": partial(arviz_stats.hdi, tree),
        "summary, DataTree": partial(arviz_stats.summary, tree, round_to="none"),
        "loo, DataTree": lambda: arviz_stats.loo(fit, pointwise=True).elpd_i,
        "rhat, array": partial(arviz_stats.rhat, x),
        "ess bulk, array": partial(arviz_stats.ess, x),
    }
    rows = []
    for name, call in calls.items():
        own, expected = timed(call, clock, repeats=1)
        row = [name, f"{own:.2f}"]
        for threads in (1, None):
            with accelerate_arviz(threads=threads):
                ours, found = timed(call, clock, repeats=3)
            row += [f"{ours:.3f}", f"{own / ours:.0f}x"]
        rows.append([*row, f"{np.max(np.abs(found / expected - 1)):.0e}"])
    print(f"arviz-stats {arviz_stats.__version__}, {SHAPE}, AR(1) with phi = {PHI}; seconds")
    header = ["call", "its own", "1 thread", "ratio", "all threads", "ratio", "relative gap"]
    print(table(header, rows))
    print(f"target: rhat and ess at least {TARGET}x, with a gap under 1e-8")


if __name__ == "__main__":
    main()
