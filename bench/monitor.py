"""What one draw costs the monitor, beside copying it into an array: `python -m bench.monitor`."""

import time
import timeit

import numpy as np

from mixwell.monitor import Monitor


def microseconds(call):
    return min(timeit.repeat(call, timer=time.process_time, number=1000, repeat=7)) * 1e3


def row(variables):
    point = np.random.default_rng(0).normal(size=(4, variables))
    store, single, chunked = np.empty((4, 2, variables)), Monitor(), Monitor()
    times = [
        microseconds(lambda: single.add_draw(point, chain_axis=0, threads=1)),
        microseconds(lambda: chunked.update(point[:, np.newaxis], threads=1)),
        microseconds(lambda: np.copyto(store[:, 1], point)),
    ]
    return f"| 4 × {variables:,} | " + " | ".join(f"{each:.1f} µs" for each in times) + " |"


if __name__ == "__main__":
    print("| Chains × variables | `add_draw` | `update` | A copy |\n|---|---|---|---|")
    print(*map(row, (10, 1000)), sep="\n")
