"""Atheris harness for everything between the bytes of an R file and its draws.

A file gives draws or a `ReadError`, and the same draws whatever the memory budget.
"""

import gzip
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

import mixwell

# Load the readers afresh, with coverage.
for module in [name for name in sys.modules if name.startswith("mixwell.io")]:
    del sys.modules[module]
with atheris.instrument_imports(include=["mixwell"]):
    from mixwell.io import _r, read  # noqa: F401

warnings.simplefilter("error", RuntimeWarning)
FOLDER = tempfile.TemporaryDirectory()
SAMPLES = Path(__file__).parents[1] / "data"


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
        atheris.Setup(sys.argv, test_one_input)
        atheris.Fuzz()
