"""Runs under qemu, in a folder with the inputs, and leaves there the counts of each call."""

import contextlib
import json
import os
import sys
from pathlib import Path

import numpy as np

import mixwell
from mixwell import _core, importance

DRAWS = np.load("draws.npy")
CALLS = {
    "summary": lambda: mixwell.summary(DRAWS, threads=1),
    "diagnose": lambda: mixwell.diagnose(DRAWS, threads=1),
    "loo": lambda: importance.loo(DRAWS, threads=1),
    "text, 8 digits": lambda: mixwell.read("8.csv", threads=1),
    "text, 17 digits": lambda: mixwell.read("17.csv", threads=1),
}


def mark():
    """Have the plugin write its counts and start again from zero."""
    with contextlib.suppress(OSError):
        os.close(0x6D697877)


names = [name for name in CALLS if sys.argv[1] in name]
for number, name in enumerate(names):
    # The first call pays for imports and tables.
    CALLS[name]()
    mark()
    CALLS[name]()
    mark()
    Path(os.environ["COUNTS_FILE"]).rename(f"{number}.counts")
maps = Path("/proc/self/maps").read_text().splitlines()
spans = [line.split()[0].split("-") for line in maps if line.endswith(Path(_core.__file__).name)]
start, end = int(spans[0][0], 16), int(spans[-1][1], 16)
print(json.dumps([names, _core.__file__, start, end]))
