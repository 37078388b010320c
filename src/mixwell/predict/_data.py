"""A program's data, in CmdStan's JSON format, reduced to a few figures for each variable."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mixwell._base.errors import ReadError

MAX_DATA_LENGTH = 500_000_000


@dataclass(frozen=True)
class Profile:
    """The finite values of a variable. Spreads are standard deviations, by column of a matrix."""

    shape: tuple[int, ...]
    exact: float | None = None
    magnitude: float = 1.0
    spreads: tuple[float, ...] = ()
    offset: float = 0.0  # the largest |mean| / spread
    kurtosis: float = 0.0
    values: np.ndarray | None = field(default=None, compare=False)  # if all of them are finite

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def read_text(path: str, limit: int) -> str:
    try:
        # Comments in other encodings are harmless; anywhere else the parser stops at them.
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise ReadError(path, f"cannot read: {error.strerror}") from None
    if len(text) > limit:
        raise ReadError(path, f"larger than the limit of {limit:,} characters")
    if "\0" in text:
        raise ReadError(path, "not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    return text


def read_data(path: str) -> dict[str, Any]:
    text = read_text(path, MAX_DATA_LENGTH)
    try:
        data = json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        hint = "; convert R dump data with cmdstanr::write_stan_json" if "<-" in text else ""
        raise ReadError(path, f"not JSON: {error.msg}{hint}", error.lineno) from None
    except RecursionError:
        raise ReadError(path, "arrays are nested too deeply") from None
    if not isinstance(data, dict):
        raise ReadError(path, 'expected a JSON object such as {"N": 2, "y": [0.1, 0.4]}')
    return data


def profile(value: Any, *, integer: bool) -> Profile:
    """Summarise a number or an array. Raise ValueError, with the cause, for anything else."""
    try:
        # This also converts "NaN" and "Inf", which CmdStan takes in quotes.
        numbers = np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("is neither a number nor a rectangular array of numbers") from None
    if np.isnan(numbers).any() and None in np.asarray(value, dtype=object).ravel().tolist():
        raise ValueError("holds null; Stan has no missing values")
    if integer and not np.all(np.isfinite(numbers) & (numbers == np.floor(numbers))):
        raise ValueError("is declared int, but holds a value that is not a whole number")
    finite = _tamed(numbers)
    if finite.size == 0:
        return Profile(numbers.shape)
    magnitude = float(np.sqrt(np.mean(finite**2)))
    if numbers.ndim == 0:
        return Profile((), float(finite[0]), magnitude)
    spreads, offsets, kurtoses = tuple(zip(*_columns(numbers), strict=True)) or ((), [0], [0])
    values = finite.reshape(numbers.shape) if finite.size == numbers.size else None
    return Profile(numbers.shape, None, magnitude, spreads, max(offsets), max(kurtoses), values)


def _tamed(numbers: np.ndarray) -> np.ndarray:
    """The finite values, clipped so that their fourth powers stay finite."""
    return np.asarray(np.clip(numbers[np.isfinite(numbers)], -1e30, 1e30))


def _columns(numbers: np.ndarray) -> Iterator[tuple[float, float, float]]:
    for column in map(_tamed, numbers.T if numbers.ndim == 2 else [numbers]):
        if column.size and np.ptp(column) > 1e-30:
            mean, spread = float(column.mean()), float(column.std())
            yield spread, abs(mean) / spread, float(np.mean(((column - mean) / spread) ** 4))
