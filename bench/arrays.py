"""`mixwell.summary` on one thread, beside arviz-stats, NumPyro and one `np.sort`."""

import argparse
import warnings

import numpy as np
from arviz_stats.base import array_stats
from numpyro import diagnostics as numpyro

import mixwell
from bench.timing import best_seconds, print_table
from tests.support.chains import ar1

STANDARD = [((4, 1000, 2000), phi) for phi in (0, 0.5, 0.9, 0.99)]
OTHER_SHAPES = [((4, 100, 20_000), 0.5), ((1024, 16, 500), 0.5), ((4, 1_000_000, 2), 0.5)]


def arviz_summary(by_variable):
    array_stats.rhat(by_variable)
    array_stats.ess(by_variable, method="bulk")
    array_stats.ess(by_variable, method="tail", prob=(0.05, 0.95))
    array_stats.mcse(by_variable, method="mean")


def numpyro_summary(x):
    numpyro.split_gelman_rubin(x)
    numpyro.effective_sample_size(x)


def compare(shape, phi, share):
    """Microseconds per variable. arviz-stats loops over variables, so a share of them will do."""
    x = ar1(np.random.default_rng(0), phi, shape)
    by_variable = np.ascontiguousarray(np.moveaxis(x, 2, 0))
    some = by_variable[: max(1, round(share * shape[2]))]
    calls = {
        "mixwell": (lambda: mixwell.summary(x, threads=1), shape[2], 7),
        "arviz-stats": (lambda: arviz_summary(some), len(some), 2),
        "NumPyro": (lambda: numpyro_summary(x), shape[2], 2),
        "np.sort": (lambda: np.sort(by_variable.reshape(shape[2], -1)), shape[2], 3),
    }
    return {
        name: 1e6 * best_seconds(call, repeats) / count
        for name, (call, count, repeats) in calls.items()
    }


def main(share=1.0):
    warnings.simplefilter("ignore", mixwell.AxisOrderWarning)
    rows, ratios = [], []
    for shape, phi in STANDARD + OTHER_SHAPES:
        times = compare(shape, phi, share)
        ours, *peers = times.values()
        ratios.append(times["arviz-stats"] / ours)
        cells = [f"{peer:,.0f} ({peer / ours:.2f}x)" for peer in peers]
        rows.append([str(shape), str(phi), f"{ours:,.1f}", *cells])
    print_table("Microseconds per variable (and times ours)", ["shape", "phi", *times], rows)
    mean = np.exp(np.log(ratios[: len(STANDARD)]).mean())
    print(f"Geometric mean against arviz-stats on {STANDARD[0][0]}: {mean:.0f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the variables, for arviz-stats")
    main(parser.parse_args().share)
