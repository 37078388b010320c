"""A check on arguments that are widths, precisions or times."""

import math
from numbers import Real

from mixwell.errors import InputError


def positive(value: float, name: str) -> float:
    if not isinstance(value, Real) or not 0 < value < math.inf:
        raise InputError(f"{name} is {value!r}; give a finite number above 0")
    return float(value)
