"""Checks of the arguments that many diagnostics share."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import TypeVar

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.types import Names, Seed

Given = TypeVar("Given")


def whole_number(value: int, name: str, least: int = 1, most: int = 10**9) -> int:
    if not isinstance(value, Integral) or not least <= value <= most:
        raise InputError(f"{name} is {value!r}; give a whole number from {least:,} to {most:,}")
    return int(value)


def number_from(value: float, name: str, least: float = 0) -> float:
    if not isinstance(value, Real) or not least <= float(value) < np.inf:
        raise InputError(f"{name} is {value!r}; give a finite number from {least:g}")
    return float(value)


def number_above(value: float, name: str, floor: float) -> float:
    if not isinstance(value, Real) or not floor < float(value) < np.inf:
        raise InputError(f"{name} is {value!r}; give a finite number above {floor:g}")
    return float(value)


def positive(value: float, name: str) -> float:
    return number_above(value, name, 0)


def level(alpha: float, name: str = "alpha") -> float:
    """Check a false-alarm rate."""
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(f"{name} is {alpha!r}; give a share between 0 and 1, such as 0.05")
    return float(alpha)


def one_of(value: str, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}; give one of {', '.join(map(repr, choices))}")
    return value


def name_list(names: Names, name: str) -> list[str]:
    """Check one name or pattern, or any number of them."""
    items = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(item, str) for item in items):
        raise InputError(f"{name} is {names!r:.80}; give a name or a list of names")
    return list(map(str, items))


def function_of_draws(function: Given, name: str) -> Given:
    """Check an optional function."""
    if function is not None and not callable(function):
        raise InputError(f"{name} is {function!r}; give a function of the draws")
    return function


def generator(seed: Seed) -> "np.random.Generator":
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(
            f"seed is {seed!r}; give a whole number from 0, a NumPy Generator or None"
        ) from None


def kernel_seed(seed: Seed) -> int:
    """Draw a seed for a kernel's own generator."""
    return int(generator(seed).integers(2**63))
