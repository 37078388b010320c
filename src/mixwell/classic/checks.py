"""Checks on arguments, and on whether a fit is large enough for a method."""

import math
from numbers import Integral, Real

from mixwell.draws import Draws
from mixwell.errors import InputError


def require_draws(draws: Draws, least: int, method: str, remedy: str = "") -> None:
    if draws.n_draws < least:
        raise InputError(
            f"{method} needs at least {least:,} draws per chain, but x has {draws.n_draws:,}; "
            f"run the chains longer{remedy and ', or '}{remedy}"
        )


def require_chains(draws: Draws, method: str, instead: str) -> None:
    if draws.n_chains < 2:
        raise InputError(f"{method} needs at least 2 chains, but x has 1; for one, use {instead}")


def fraction(value: float, name: str) -> float:
    if not isinstance(value, Real) or not 0 < value < 1:
        raise InputError(f"{name} is {value!r}; give a number above 0 and below 1")
    return float(value)


def positive(value: float, name: str) -> float:
    if not isinstance(value, Real) or not 0 < value < math.inf:
        raise InputError(f"{name} is {value!r}; give a finite number above 0")
    return float(value)


def whole(value: int, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} is {value!r}; give a whole number from {least}")
    return int(value)
