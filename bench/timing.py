"""Timing and table printing for the peer comparisons."""

import time

from mixwell._base.text import table


def best_seconds(call, repeats=5, clock=time.perf_counter):
    """The least time of a few calls, which is the one least disturbed by other work."""
    times = []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def best_cpu_seconds(calls, repeats=5):
    """The least CPU time of each named call. They take turns, so that all meet the same load."""
    rounds = [
        [best_seconds(call, 1, time.process_time) for call in calls.values()]
        for _ in range(repeats)
    ]
    return dict(zip(calls, map(min, zip(*rounds, strict=True)), strict=True))


def print_table(title, header, rows):
    print(f"\n{title}\n{table(header, rows)}", flush=True)
