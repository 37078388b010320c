"""Measure the peak memory of `mixwell check` on a 4 GB fit, and check its figures.

Run `python -m bench.big_fits`. It takes a few minutes, the fit's size in memory, and a little over
twice that in temporary disk space.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import mixwell
from bench.stan_fit import CHAINS, DRAWS, measure, write_chain
from mixwell._base.text import table

TARGET_MEGABYTES = 600
COMPARED = ("mean", "sd", "rhat", "ess_bulk", "ess_tail", "mcse_mean")


def make_values(parameters: int) -> np.ndarray:
    """Draw values from 0 to 10 with six decimals, which every format holds exactly."""
    values, rng = np.empty((CHAINS, DRAWS, parameters)), np.random.default_rng(0)
    for row in values.reshape(-1, parameters):
        row[:] = np.rint(rng.normal(5e6, 1e6, parameters)).clip(0, 1e7 - 1) / 1e6
    return values


def write_stan(path: Path, values: np.ndarray) -> None:
    # Looking up the text is many times faster than formatting half a billion numbers.
    heads = np.array([b"%d.%03d" % divmod(number, 1000) for number in range(10_000)])
    tails = np.array([b"%03d," % number for number in range(1000)])

    def text(row: np.ndarray) -> bytes:
        head, tail = np.divmod(np.rint(row * 1e6).astype(np.int32), 1000)
        return np.rec.fromarrays([heads[head], tails[tail]]).tobytes()[:-1]

    path.mkdir()
    for chain, rows in enumerate(values):
        write_chain(path / f"chain_{chain + 1}.csv", values.shape[2], map(text, rows), chain)


def as_dataset(values: np.ndarray):
    import xarray

    labels = {"i": np.arange(1, values.shape[2] + 1)}
    return xarray.Dataset({"x": (("chain", "draw", "i"), values)}, labels)


def write_parquet(path: Path, values: np.ndarray) -> None:
    import pyarrow
    import pyarrow.parquet

    columns = {
        f"x[{index}]": column.ravel() for index, column in enumerate(values.transpose(2, 0, 1), 1)
    }
    columns["chain"] = np.repeat(np.arange(CHAINS), DRAWS)
    pyarrow.parquet.write_table(pyarrow.table(columns), path, use_dictionary=False)


WRITERS = {
    "stan": write_stan,
    "zarr": lambda path, x: as_dataset(x).to_zarr(path, group="posterior", consolidated=False),
    "nc": lambda path, x: as_dataset(x).to_netcdf(path, group="posterior"),
    "parquet": write_parquet,
    "npy": np.save,
}


def has_same_figures(report: Path, expected: mixwell.Summary) -> bool:
    found = json.loads(report.read_text())["variables"]
    found.pop("lp__", None)
    return all(
        [row[name] for row in found.values()] == expected[name].tolist() for name in COMPARED
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=4, help="of float64 draws")
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=["stan", "zarr"])
    args = parser.parse_args()

    values = make_values(round(args.gigabytes * 1e9 / (8 * CHAINS * DRAWS)))
    expected, rows = mixwell.summary(values), []
    for format in args.formats:
        with tempfile.TemporaryDirectory() as folder:
            path, report = Path(folder, f"fit.{format}"), Path(folder, "report.json")
            WRITERS[format](path, values)
            command = [sys.executable, "-m", "mixwell", "check", "--format", "json", path]
            cost = measure(command, (0, 1), report)
            same = "yes" if has_same_figures(report, expected) else "NO"
        rows.append([format, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", same])

    print(f"{CHAINS} chains of {DRAWS:,} draws x {values.shape[2]:,} parameters, default budget")
    print(table(["", "seconds", "peak MB", "same as in memory"], rows))
    print(f"Target: under {TARGET_MEGABYTES} MB, with the same figures.")


if __name__ == "__main__":
    main()
