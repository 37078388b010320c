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


def print_table(title, header, rows):
    print(f"\n{title}\n{table(header, rows)}", flush=True)
