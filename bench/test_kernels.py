"""Variables per second for each kernel, on one thread: `pytest bench`.

The OPS column counts calls, and a call does 1,000 variables. To track a change, use
`--benchmark-autosave` before it and `--benchmark-compare` after.
"""

from functools import cache, partial

import numpy as np
import pytest

import mixwell
from tests.support.chains import ar1

VARIABLES = 1000
NAMES = (
    *("summary", "diagnose", "rhat", "rhat_basic", "rhat_inf", "ess_bulk", "ess_tail", "ess_mean"),
    *("mcse_sd", "mcse_median", "pareto_khat", "rank_normalize", "autocovariance"),
    "initial_sequence",
)
KERNELS = {name: getattr(mixwell, name) for name in NAMES} | {
    "rank_normalize, folded": partial(mixwell.rank_normalize, fold=True),
    "autocovariance, 16 lags": partial(mixwell.autocovariance, max_lag=15),
}


@cache
def draws(phi):
    return ar1(np.random.default_rng(0), phi, (4, 1000, VARIABLES))


@pytest.mark.parametrize("phi", [0, 0.9])
@pytest.mark.parametrize("kernel", KERNELS)
def test_kernel(benchmark, kernel, phi):
    benchmark.group = f"AR(1), phi = {phi}"
    benchmark(KERNELS[kernel], draws(phi), threads=1)
    if benchmark.stats:
        benchmark.extra_info["variables_per_second"] = round(VARIABLES / benchmark.stats["min"])
