"""Read a program's text, and its data in CmdStan's JSON format."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from mixwell._base.errors import ReadError

MAX_DATA_LENGTH = 500_000_000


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


def numbers_of(value: Any, *, integer: bool) -> np.ndarray:
    """Copy a number or an array. Raise ValueError, with the cause, for anything else."""
    try:
        # This also converts "NaN" and "Inf", which CmdStan takes in quotes.
        numbers = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("is neither a number nor a rectangular array of numbers") from None
    if np.isnan(numbers).any() and None in np.asarray(value, dtype=object).ravel().tolist():
        raise ValueError("holds null; Stan has no missing values")
    if integer and not np.all(np.isfinite(numbers) & (numbers == np.floor(numbers))):
        raise ValueError("is declared int, but holds a value that is not a whole number")
    return numbers.clip(-(2**62), 2**62).astype(np.int64) if integer else numbers
