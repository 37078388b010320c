"""Type aliases that every floor uses."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Block: TypeAlias = NDArray[np.floating[Any]]
"""A (chain, draw, variable) array of native float32 or float64, with any strides."""
Columns: TypeAlias = NDArray[np.intp]
"""Positions of variables, in increasing order."""
FloatArray: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

# In quotes, since naming `np.random` would load it with mixwell.
Seed: TypeAlias = "int | np.random.Generator | None"
Names: TypeAlias = str | Iterable[str]
