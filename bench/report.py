"""Time `mixwell report` beside `mixwell check` on 5,000 variables, and plots of a million draws.

Run `python -m bench.report`. Use a normal install: an editable one checks its build on each import.
"""

import argparse
import io
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import mixwell
from bench.files import PARAMETERS
from bench.stan_fit import CHAINS, DRAWS, measure, write_chain
from bench.timing import best_seconds, print_table
from mixwell import plot

TARGET_MEGABYTES = 5
PLOTS = [
    *("trace", "rank_histogram", "rank_ecdf", "local_rhat", "autocorrelation", "ess_quantile"),
    *("ess_interval", "ess_evolution", "gelman_rubin", "geweke", "pairs", "energy"),
]


def write_faulty_fit(folder):
    """Write a fit with many kinds of fault, since each finding costs the report its plots."""
    template = b",".join([b"%.8g"] * PARAMETERS)
    for chain in range(CHAINS):
        rng = np.random.default_rng(chain)
        x = rng.normal(size=(DRAWS, PARAMETERS))
        x[:, :50] = x[:, :50].cumsum(axis=0)
        x[:, 50] = rng.standard_cauchy(DRAWS)
        x[:, 51] *= chain > 0
        if chain == 0:
            x[:, 53] = np.where(np.abs(x[:, 53]) < 0.67, -1, 1) * np.abs(x[:, 53])
        path = folder / f"chain_{chain + 1}.csv"
        write_chain(path, PARAMETERS, (template % tuple(row.tolist()) for row in x), chain)
        path.write_bytes(path.read_bytes().replace(b",0.9,0.5,3,7,0,", b",0.9,0.5,10,7,1,", 20))


def time_report(command):
    with tempfile.TemporaryDirectory() as scratch:
        fit, page = Path(scratch, "fit"), Path(scratch, "page.html")
        fit.mkdir()
        write_faulty_fit(fit)
        check, report = (
            min(measure([command, *words], statuses=(1,)).seconds for _ in range(3))
            for words in (["check", fit], ["report", fit, "-o", page])
        )
        megabytes, plots = page.stat().st_size / 1e6, page.read_text().count("<figure")
    print_table(
        f"A faulty fit of {PARAMETERS:,} variables, with {plots} plots in its report",
        ["", "ours", "target"],
        [
            ["check, seconds", f"{check:.2f}", ""],
            ["report, seconds", f"{report:.2f}", f"{5 * check + 3:.2f}"],
            ["report, MB", f"{megabytes:.2f}", f"{TARGET_MEGABYTES}"],
        ],
    )


def draw_and_save(name, draws):
    figure = Figure(figsize=(5, 3), layout="constrained")
    options = {} if name == "energy" else {"variables": "x" if name == "pairs" else "x[0]"}
    getattr(plot, name)(draws, ax=figure.add_subplot(), **options)
    figure.savefig(io.BytesIO(), format="png")


def time_plots():
    x = np.random.default_rng(1).normal(size=(1_000_000, 2))
    layouts = [x.reshape(chains, -1, 2) for chains in (4, 64)]
    fits = [mixwell.Draws(each, stats={"energy": each[:, :, 1]}) for each in layouts]
    rows = [
        [name, *(f"{best_seconds(partial(draw_and_save, name, fit), 2):.2f}" for fit in fits)]
        for name in PLOTS
    ]
    print_table("Seconds to plot a million draws to a PNG", ["plot", "4 chains", "64 chains"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mixwell", default=shutil.which("mixwell"), help="the command to time")
    time_report(parser.parse_args().mixwell or parser.error("mixwell is not on PATH"))
    time_plots()


if __name__ == "__main__":
    main()
