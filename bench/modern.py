"""Time the newer diagnostics beside their peers, on one thread.

The memory row builds 3.2 GB of weights; `--weights` sets fewer.
"""

import argparse
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

import mixwell
from bench.arrays import for_arviz
from bench.timing import best_seconds, print_table
from mixwell import bnn, ecdf
from mixwell.ecdf._band import _findings_for

REPLICATES = 1000


def rhat_inf_cases(rng):
    for shape in ((4, 1000, 1000), (4, 250_000, 1)):
        x = rng.normal(size=shape)
        pooled = np.ascontiguousarray(x.reshape(-1, shape[2]).T)
        ours, peer = partial(mixwell.rhat_inf, x, threads=1), partial(np.argsort, pooled)
        yield f"R-hat-infinity {shape}", ours, "np.argsort", peer, 1


def nested_cases(rng):
    from arviz_stats.base import array_stats

    ids = np.repeat(range(16), 128)
    # arviz-stats needs four draws per chain.
    for shape in ((2048, 4, 200), (2048, 20, 50)):
        x = rng.normal(size=shape)
        for method in ("identity", "rank"):
            ours = partial(mixwell.rhat_nested, x, ids, rank=method == "rank", threads=1)
            peer = partial(array_stats.rhat_nested, for_arviz(x), ids, method=method)
            np.testing.assert_allclose(ours(), peer(), rtol=1e-10)
            yield f"nested R-hat, {method} {shape}", ours, "arviz-stats", peer, 20


def bands_afresh(draws, **settings):
    """A repeated call would only look up what the first one found."""
    _findings_for.cache_clear()
    return ecdf.bands(draws, **settings)


def band_cases():
    from arviz_stats.ecdf_utils import simulate_confidence_bands

    # arviz-stats finds bands by simulation alone.
    for chains, draws, points in ((1, 100, 100), (1, 1000, 100), (1, 1000, 1000), (4, 1000, 1000)):
        z, rng = np.arange(1, points) / points, np.random.default_rng(1)
        peer = partial(simulate_confidence_bands, draws, chains, z, 0.95, REPLICATES, rng)
        settings = {"chains": chains, "points": points, "replicates": REPLICATES, "threads": 1}
        for method in ("simulate", "optimize") if chains == 1 else ("simulate",):
            ours = partial(bands_afresh, draws, method=method, **settings)
            name = f"bands, {method}, {chains} x {draws} draws, {points} points"
            yield name, ours, "arviz-stats", peer, 10


def chainwise_cost(weights):
    """Run in a fresh process, whose peak memory is then the weights and the call alone."""
    x = np.random.default_rng(1).random((4, 200, weights), np.float32)
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    bnn.chainwise_rhat(x, threads=1)
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return time.process_time() - start, added * (1 if sys.platform == "darwin" else 1024) / x.nbytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="use CPU time, for a busy machine")
    parser.add_argument("--weights", type=int, default=1_000_000)
    args = parser.parse_args()
    clock, rng = time.process_time if args.cpu else time.perf_counter, np.random.default_rng(1)
    warnings.simplefilter("ignore")

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, added = pool.submit(chainwise_cost, args.weights).result()
    print_table(
        "Chainwise R-hat of 4 x 200 float32 draws",
        ["weights", "CPU s", "added memory", "target"],
        [[f"{args.weights:,}", f"{seconds:.1f}", f"{added:.1%}", "under 10%"]],
    )

    rows = []
    for name, ours, peer_name, peer, target in (
        *rhat_inf_cases(rng),
        *nested_cases(rng),
        *band_cases(),
    ):
        own, theirs = best_seconds(ours, 7, clock), best_seconds(peer, 2, clock)
        times = [f"{1e3 * own:.2f}", peer_name, f"{1e3 * theirs:.1f}"]
        rows.append([name, *times, f"{theirs / own:.1f}x", f"{target}x"])
    print_table("One thread", ["", "mixwell ms", "peer", "peer ms", "ratio", "target"], rows)


if __name__ == "__main__":
    main()
