"""JSON that any parser accepts, in which an infinite figure differs from a missing one."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def json_number(value: float) -> float | str | None:
    """Return a finite value as it is, NaN as None, and infinity as "Infinity" or "-Infinity"."""
    if math.isfinite(value):
        return value
    return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def json_numbers(values: NDArray[Any]) -> list[float | str | None]:
    numbers: list[Any] = values.tolist()
    return numbers if np.isfinite(values).all() else list(map(json_number, numbers))


def dumps(content: object) -> str:
    """Write `content` on one line, in ASCII. A bare NaN in it is a bug, and raises."""
    import json

    return json.dumps(content, allow_nan=False, default=np.generic.item)
