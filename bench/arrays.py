"""`summary` and `diagnose` of arrays, in CPU time on one thread, beside `np.sort` and the peers."""

import argparse
import json
import os
import time
import warnings
from functools import partial
from importlib import metadata, util

import numpy as np

import mixwell
from bench.timing import best_cpu_seconds, best_seconds, print_table
from tests.support.chains import ar1

STANDARD = (4, 1000, 2000)
OTHER_SHAPES = [(4, 100, 20_000), (4, 2500, 800), (1024, 16, 500), (4, 700_000, 3)]
# Peers go through the variables one by one, so they are timed on about this many draws.
PEER_DRAWS = 400_000
SORTED_AT_ONCE = 32_000


def by_variable(x):
    return np.ascontiguousarray(np.moveaxis(x, 2, 0)).reshape(x.shape[2], -1)


def for_arviz(x):
    """arviz-stats takes (variable, chain, draw)."""
    return by_variable(x).reshape(-1, *x.shape[:2])


def rustmc_seconds(x):
    """rustmc takes no bare array, so the draws replace those of a saved fit."""
    os.environ["RAYON_NUM_THREADS"] = "1"
    import rustmc

    chains, draws, variables = x.shape
    builder = rustmc.ModelBuilder()
    builder.vector_normal_prior("x", variables)
    options = {"sampler": "hmc", "num_leapfrog_steps": 1, "warmup": 20, "show_progress": False}
    saved = json.loads(rustmc.sample(builder.build(), None, chains, draws, **options).to_json())
    saved["posterior"]["samples"] = x.tolist()
    # It refuses a fit whose energies lie below the potential at its draws.
    for chain in saved["posterior"]["transitions"]:
        for transition in chain:
            transition["energy"] += 100 * variables
    text = json.dumps(saved)
    fits = [rustmc.FitResult.from_json(text) for _ in range(2)]
    return min(best_seconds(fit.diagnostics, 1, time.process_time) for fit in fits)


def arviz_seconds(x):
    from arviz_stats.base import array_stats

    draws = for_arviz(x)

    def summary():
        array_stats.rhat(draws)
        array_stats.ess(draws, method="bulk")
        array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
        array_stats.mcse(draws, method="mean")

    return best_seconds(summary, 2, time.process_time)


def numpyro_seconds(x):
    from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

    x = np.ascontiguousarray(x)
    return best_seconds(
        lambda: (split_gelman_rubin(x), effective_sample_size(x)), 3, time.process_time
    )


PEERS = {"rustmc": rustmc_seconds, "arviz_stats": arviz_seconds, "numpyro": numpyro_seconds}


def sort_each(rows):
    """Sort a few rows at a time. A fresh copy of all would add page faults that no method needs."""
    step = max(SORTED_AT_ONCE // rows.shape[1], 1)
    for first in range(0, len(rows), step):
        np.sort(rows[first : first + step])


def ours_and_sort(function, x, repeats=5):
    rows = by_variable(x)
    calls = {"ours": partial(function, x, threads=1), "sort": partial(sort_each, rows)}
    return best_cpu_seconds(calls, repeats).values()


def summaries(rng, peers):
    cases = [(STANDARD, phi) for phi in (0, 0.5, 0.9, 0.99)] + [(s, 0.5) for s in OTHER_SHAPES]
    rows = []
    for shape, phi in cases:
        x = ar1(rng, phi, shape)
        ours, sort = (seconds / shape[2] for seconds in ours_and_sort(mixwell.summary, x))
        count = PEER_DRAWS // (shape[0] * shape[1])
        times = [PEERS[name](x[:, :, :count]) / count if count else None for name in peers]
        cells = [f"{seconds / ours:.1f}" if seconds else "" for seconds in times]
        rows.append([str(shape), str(phi), f"{1e6 * ours:,.1f}", f"{ours / sort:.2f}", *cells])
    header = ["shape", "phi", "us per variable", "sorts"]
    header += [f"{name} {metadata.version(name)}" for name in peers]
    print_table("summary (targets: 0.85, 0.85, 1.15; long 2.2). Peers: times ours", header, rows)


def with_a_start(x):
    return x + 8 * np.exp(-np.arange(x.shape[1]) / 30)[:, None]


def verdicts(rng):
    x = ar1(rng, 0.5, STANDARD)
    fits = {
        "passing": (x, 1.3),
        "a shifted chain": (x + np.reshape([1, 0, 0, 0], (4, 1, 1)), 2),
        "a start to drop": (with_a_start(x), 2.8),
    }
    rows = []
    for name, (fit, target) in fits.items():
        ours, sort = ours_and_sort(mixwell.diagnose, fit)
        figures = [f"{1e6 * ours / STANDARD[2]:.1f}", f"{ours / sort:.2f}", str(target)]
        rows.append([name, mixwell.diagnose(fit).next_step, *figures])
    header = ["fit", "next step", "us per variable", "sorts", "target"]
    print_table(f"diagnose of {STANDARD}, phi = 0.5", header, rows)


def small_calls(rng):
    big, few, one = (ar1(rng, 0.5, shape) for shape in (STANDARD, (4, 1000, 10), (4, 100)))

    def repeated(count, function, *arguments, **options):
        return lambda: [function(*arguments, **options) for _ in range(count)]

    calls = {
        "diagnose": repeated(STANDARD[2] // 10, mixwell.diagnose, few, threads=1),
        "summary": partial(mixwell.summary, big, threads=1),
        "rhat": repeated(2000, mixwell.rhat, one),
        "var": repeated(2000, one.var, axis=1),
    }
    times = best_cpu_seconds(calls)
    rows = [
        ["diagnose of 4 x 1000 x 10", "its share of a big summary", "diagnose", "summary", "2.5"],
        ["rhat of 4 x 100", "x.var(axis=1)", "rhat", "var", "2"],
    ]
    rows = [[*words, f"{times[a] / times[b]:.2f}", target] for *words, a, b, target in rows]
    print_table("Small calls", ["call", "against", "ratio", "target"], rows)


def main(seed=0, peers=tuple(PEERS)):
    warnings.simplefilter("ignore", mixwell.AxisOrderWarning)
    rng = np.random.default_rng(seed)
    if missing := [name for name in peers if not util.find_spec(name)]:
        print(f"Not installed: {', '.join(missing)}")
    summaries(rng, [name for name in peers if name not in missing])
    verdicts(rng)
    small_calls(rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    main(**vars(parser.parse_args()))
