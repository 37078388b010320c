"""Count the instructions that Arm and AVX2 execute for the same calls, under qemu.

The calls take 4 x 1,000 x 200 AR(1) draws, on one thread. Arm's Python is FOLDER/arm/python after
`MIXWELL_WORK=FOLDER .ci/arm build`, and AVX2's is the one that runs this.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.timing import print_table
from tests.support.chains import ar1

HERE = Path(__file__).resolve().parent
SHAPE = (4, 1000, 200)


class Count(NamedTuple):
    whole: int
    """With Python, NumPy and the C library."""
    by_function: Counter
    """Within `_core`."""


def write_inputs(folder):
    draws = ar1(np.random.default_rng(1), 0.5, SHAPE)
    np.save(folder / "draws.npy", draws)
    header = ",".join(f"v{index}" for index in range(SHAPE[2]))
    for digits in (8, 17):
        rows, path = draws.reshape(-1, SHAPE[2]), folder / f"{digits}.csv"
        np.savetxt(path, rows, f"%.{digits}g", ",", header=header, comments="")


def functions_of(library):
    listing = subprocess.check_output(["nm", "-Cn", "--defined-only", library], text=True)
    rows = [line.split(" ", 2) for line in listing.splitlines()]
    rows = [row for row in rows if row[1] in "tTwW" and not row[2].startswith("$")]
    return np.array([int(row[0], 16) for row in rows]), [row[2] for row in rows]


def count(python, instruction_set, folder, only):
    plugin = {"QEMU_PLUGIN": str(folder / "count.so"), "COUNTS_FILE": "counts"}
    steady = {"MIXWELL_ISA": instruction_set, "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output(
        [*python, HERE / "calls.py", only], cwd=folder, env=os.environ | plugin | steady
    )
    names, library, start, end = json.loads(printed)
    starts, functions = functions_of(library)
    counts = {}
    for number, name in enumerate(names):
        blocks = np.fromfile(folder / f"{number}.counts", np.int64).reshape(-1, 2)
        by_function = Counter()
        for address, executed in blocks[(start <= blocks[:, 0]) & (blocks[:, 0] < end)]:
            by_function[functions[starts.searchsorted(address - start, "right") - 1]] += executed
        counts[name] = Count(blocks[:, 1].sum(), by_function)
    return counts


def compared(arm, avx2):
    return [f"{arm / 1e6:.1f}", f"{avx2 / 1e6:.1f}", f"{arm / avx2:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arm_python", type=Path)
    parser.add_argument("--only", default="", help="count the calls whose names contain this")
    parser.add_argument("--top", type=int, default=0, help="list this many functions of each call")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        compiler = ["cc", "-O1", "-shared", "-fPIC", HERE / "count.c", "-o", folder / "count.so"]
        subprocess.run(compiler, check=True)
        arm = count([args.arm_python.absolute()], "portable", folder, args.only)
        avx2 = count(["qemu-x86_64", "-cpu", "max", sys.executable], "avx2", folder, args.only)
    rows = [
        [
            call,
            *compared(arm[call].whole, avx2[call].whole),
            *compared(arm[call].by_function.total(), avx2[call].by_function.total()),
        ]
        for call in arm
    ]
    header = ["call", "Arm", "AVX2", "ratio", "Arm in _core", "AVX2 in _core", "ratio"]
    print_table("Millions of instructions", header, rows)
    for call in arm if args.top else ():
        for processor, counts in (("Arm", arm), ("AVX2", avx2)):
            print(f"\n{call} on {processor}")
            for function, executed in counts[call].by_function.most_common(args.top):
                print(f"{executed / 1e6:8.2f}  {function.replace('mixwell::', ''):.110}")


main()
