"""Atheris harness for everything between the bytes of an R file and its draws.

A file gives draws or a `ReadError`, and the same draws whatever the memory budget.
"""

import gzip
import random
import struct
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

import mixwell
from mixwell import _core

# Load the readers afresh, with coverage.
for module in [name for name in sys.modules if name.startswith("mixwell.io")]:
    del sys.modules[module]
with atheris.instrument_imports(include=["mixwell"]):
    from mixwell.io import _r, read  # noqa: F401

warnings.simplefilter("error", RuntimeWarning)
FOLDER = tempfile.TemporaryDirectory()
SAMPLES = Path(__file__).parents[1] / "data"

ODD_NUMBERS = (0, 1, 2, 3, -1, 0.5, 2**31 - 1, 1e300, float("inf"), float("nan"))
ODD_OBJECTS = [
    *(struct.pack(">2i", type, 0) for type in (10, 13, 14, 16, 19, 24)),
    *(struct.pack(">3i", 19, 1, 254), struct.pack(">4i", 16, 1, 9, -1), struct.pack(">i", 25)),
    *(struct.pack(f">2i{n}d", 14, n, *[each] * n) for each in ODD_NUMBERS for n in (1, 2, 3, 4)),
]


def mutate(data, max_size, seed):
    """Replace a whole vector, so that the file still parses and the readers of classes see it."""
    rng = random.Random(seed)
    scanner = _core.RScanner(28 if data.startswith(b"RD") else 23, 1000, 100_000)
    if rng.random() < 0.3 or scanner.scan(data[scanner.position :] + bytes(16)) != "done":
        return atheris.Mutate(data, max_size)
    found = scanner.objects()
    vectors = found[np.isin(found["type"], (10, 13, 14, 16))][["start", "size"]].tolist()
    if not vectors:
        return data
    # A vector's flags and length come before its values.
    (start, size), (other, other_size) = rng.choices(vectors, k=2)
    new = rng.choice([data[other - 8 : other + other_size], rng.choice(ODD_OBJECTS)])
    flags = data[start - 8 : start - 5]
    return (data[: start - 8] + flags + new[3:] + data[start + size :])[:max_size]


def values_of(path, memory=None):
    with suppress(mixwell.ReadError):
        draws = read(path, memory=memory)
        assert len(set(draws.names)) == draws.n_variables
        return draws.to_numpy()
    return None


def test_one_input(data):
    # Anything else is left to other readers.
    if not data.startswith((b"X\n\0\0\0", b"RDX2\n", b"RDX3\n")):
        return
    path = Path(FOLDER.name, "fit.rds")
    path.write_bytes(data)
    if (values := values_of(path)) is not None:
        np.testing.assert_array_equal(values_of(path, memory=1000), values)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write-seeds"]:
        for sample in (*SAMPLES.rglob("*.rds"), *SAMPLES.rglob("*.RData")):
            with suppress(gzip.BadGzipFile):
                Path(sys.argv[2], sample.name).write_bytes(gzip.decompress(sample.read_bytes()))
    else:
        atheris.Setup(sys.argv, test_one_input, custom_mutator=mutate)
        atheris.Fuzz()
