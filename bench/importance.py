"""Time leave-one-out beside ArviZ's, and what an HDI or weights add to a summary.

`--gigabytes 4` measures instead the peak memory of `mixwell loo` on a log likelihood of that size,
which takes as much temporary disk space.
"""

import argparse
import json
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import log_ndtr

import mixwell
from bench.stan_fit import measure
from bench.timing import best_cpu_seconds, print_table
from mixwell.importance import loo
from tests.support.chains import ar1

CHAINS, DRAWS, COUNT, PHI = 4, 1000, 1000, 0.5


def regression():
    """The posterior of three coefficients, and the log likelihood of `COUNT` observations."""
    rng = np.random.default_rng(1)
    beta = ar1(rng, PHI, (CHAINS, DRAWS, 3)) / np.sqrt(COUNT)
    return beta, -0.5 * (rng.normal(size=COUNT) - beta @ rng.normal(size=(3, COUNT))) ** 2


def time_loo():
    import arviz_base
    import arviz_stats

    beta, log_lik = regression()
    tree = arviz_base.from_dict({"posterior": {"beta": beta}, "log_likelihood": {"y": log_lik}})
    peer = f"arviz-stats {arviz_stats.__version__}"
    calls = {
        peer: partial(arviz_stats.loo, tree),
        "loo(DataTree)": partial(loo, tree, threads=1),
        "loo(array)": partial(loo, log_lik, threads=1),
        "loo(array, r_eff=1)": partial(loo, log_lik, 1, threads=1),
    }
    with warnings.catch_warnings(action="ignore"):
        best = best_cpu_seconds(calls, 9)
    rows = [
        [name, f"{1e6 * seconds / COUNT:.1f}", f"{best[peer] / seconds:.0f}"]
        for name, seconds in best.items()
    ]
    title = f"Leave-one-out of {log_lik.shape}, one thread. Target: 30 times ArviZ."
    print_table(title, ["", "µs per observation", "times ArviZ"], rows)


def time_columns():
    x = ar1(np.random.default_rng(1), PHI, (CHAINS, DRAWS, COUNT))
    calls = {
        "usual columns": {},
        "with hdi": {"columns": ["default", "hdi"]},
        "with hdi, mad, q2.5, q97.5": {"columns": ["default", "hdi", "mad", "q2.5", "q97.5"]},
        "digits='mcse'": {"digits": "mcse"},
        "log_weights": {"log_weights": x[:, :, 0] / 2},
    }
    best = best_cpu_seconds(
        {name: partial(mixwell.summary, x, threads=1, **each) for name, each in calls.items()}, 7
    )
    rows = [
        [name, f"{1e6 * seconds / COUNT:.1f}", f"{seconds / best['usual columns']:.2f}"]
        for name, seconds in best.items()
    ]
    title = f"Summary of {x.shape}, one thread. Target: under 1.10 with hdi."
    print_table(title, ["", "µs per variable", "relative"], rows)


def measure_coverage(runs=1000):
    """Reweight standard normal chains to a normal target, whose weights have k = 1 - 1 / sd^2."""
    rows = []
    for phi in (0.5, 0.9):
        chains = ar1(np.random.default_rng(0), phi, (CHAINS, DRAWS, runs)).transpose(2, 0, 1)
        for mean, sd in ((1, 0.7), (1, 1), (0, 1.2), (0.3, 1.3), (0, 1.4)):
            covered = np.zeros(2)
            for x in chains:
                log_weights = x**2 / 2 - (x - mean) ** 2 / (2 * sd**2)
                with warnings.catch_warnings(action="ignore"):
                    table = mixwell.summary(np.dstack([x, x**2]), log_weights=log_weights)
                errors = np.abs(table["mean"] - [mean, mean**2 + sd**2])
                covered += errors < 1.96 * table["mcse_mean"]
            setting = [f"{phi}", f"{mean}", f"{sd}", f"{1 - sd**-2:.2f}"]
            rows.append([*setting, *(f"{share:.1%}" for share in covered / runs)])
    title = f"Coverage of 95% MCSE intervals in {runs:,} runs. Target: 92%."
    print_table(title, ["phi", "target mean", "target sd", "k", "mean of x", "mean of x^2"], rows)


def measure_sd_coverage(runs=1000):
    """Reweight exponential chains to a wider exponential, whose weights have k = 1 - 1 / scale."""
    rows = []
    for phi in (0.5, 0.9):
        normal = ar1(np.random.default_rng(1), phi, (CHAINS, DRAWS, runs)).transpose(2, 0, 1)
        for scale in (1.1, 1.4, 1.7, 2):
            covered = np.zeros(2)
            for x in -log_ndtr(normal):
                with warnings.catch_warnings(action="ignore"):
                    table = mixwell.summary(
                        np.dstack([np.sqrt(x), x]),
                        columns=["sd", "mcse_sd"],
                        log_weights=x - x / scale,
                    )
                errors = np.abs(table["sd"] - [np.sqrt(scale * (1 - np.pi / 4)), scale])
                covered += errors < 1.96 * table["mcse_sd"]
            setting = [f"{phi}", f"{scale}", f"{1 - 1 / scale:.2f}"]
            rows.append([*setting, *(f"{share:.1%}" for share in covered / runs)])
    title = f"The same for the sd, in {runs:,} runs."
    print_table(title, ["phi", "target scale", "k", "sd of the root of x", "sd of x"], rows)


def measure_memory(gigabytes):
    import h5netcdf

    beta, log_lik = regression()
    copies = round(gigabytes * 1e9 / log_lik.nbytes)
    with tempfile.TemporaryDirectory() as folder:
        path, report = Path(folder, "fit.nc"), Path(folder, "loo.json")
        with h5netcdf.File(path, "w") as file:
            for name, values, tiles in (
                ("posterior", beta, 1),
                ("log_likelihood", log_lik, copies),
            ):
                group = file.create_group(name)
                group.dimensions = {"chain": CHAINS, "draw": DRAWS, "i": tiles * values.shape[2]}
                stored = group.create_variable(name[0], ("chain", "draw", "i"), float)
                for chain, start in np.ndindex(CHAINS, DRAWS // 50):
                    rows = np.s_[chain, 50 * start : 50 * start + 50]
                    stored[rows] = np.tile(values[rows], tiles)
        cost = measure(
            [sys.executable, "-m", "mixwell", "loo", "--format", "json", path], (0,), report
        )
        found = json.loads(report.read_text())["fits"][0]["pointwise"]["elpd"]
    is_same = found == loo(log_lik).pointwise.tolist() * copies
    print_table(
        f"mixwell loo on {copies * COUNT:,} observations in NetCDF. Target: under 600 MB.",
        ["GB", "seconds", "peak MB", "same as in memory"],
        [[f"{gigabytes:g}", f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", str(is_same)]],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, help="of float64 log likelihoods")
    parser.add_argument("--coverage", action="store_true", help="check the weighted MCSE instead")
    args = parser.parse_args()
    if args.gigabytes:
        measure_memory(args.gigabytes)
    elif args.coverage:
        measure_coverage()
        measure_sd_coverage()
    else:
        time_loo()
        time_columns()


if __name__ == "__main__":
    main()
