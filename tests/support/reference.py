"""The stored inputs and R's answers for them (see tests/reference/README.md)."""

import json
from functools import cache
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[1] / "reference"


@cache
def load(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


@cache
def core_cases():
    with np.load(FOLDER / "core_cases.npz") as archive:
        return dict(archive)
