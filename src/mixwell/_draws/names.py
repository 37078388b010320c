"""Naming the scalars of an array, and finding variables by name."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from fnmatch import translate
from itertools import product

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import printable, some_of
from mixwell._base.types import Columns

_PART_START = re.compile(r"[\[.:/]")


def element_names(name: str, labels: Sequence[Iterable[object]]) -> list[str]:
    """Name an array's elements in C order, as `name[a,b]`, from the labels of each axis."""
    if not labels:
        return [name]
    axes = [list(map(str, axis)) for axis in labels]
    return [f"{name}[{','.join(position)}]" for position in product(*axes)]


def repeated(names: Iterable[str]) -> list[str]:
    """List the names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def unused_name(name: str, *taken: Container[object]) -> str:
    """Add underscores to a name until it is in none of the `taken`."""
    while any(name in names for names in taken):
        name += "_"
    return name


def stem(name: str) -> str:
    """Drop the indices of a name: `theta` for `theta[1]`, and for `theta` itself."""
    return name.partition("[")[0]


def stems(names: Iterable[str]) -> list[str]:
    """List each stem once, in order."""
    return list(dict.fromkeys(map(stem, names)))


def containers(names: Iterable[str]) -> dict[str, list[int]]:
    """Map `theta` to the positions of `theta[1]`, `theta[2]` and so on."""
    found: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        container, bracket, _ = name.partition("[")
        if bracket:
            found.setdefault(container, []).append(column)
    return found


def element_grid(names: Sequence[str]) -> Columns:
    """Lay out the positions of a container's elements by index, or flat if some are missing."""
    indices = [tuple(name.partition("[")[2][:-1].split(",")) for name in names]
    flat = np.arange(len(names))
    if len(set(map(len, indices))) > 1:
        return flat
    axes = [_places(labels) for labels in zip(*indices, strict=True)]
    shape = tuple(max(places) + 1 for places in axes)
    if not math.prod(shape) == len(set(indices)) == len(names):
        return flat
    grid = np.empty(shape, np.intp)
    grid[tuple(axes)] = flat
    return grid


def _places(labels: Sequence[str]) -> list[int]:
    """Place labels as they first appear, unless they count from 0 or 1 in some other order."""
    ordered = list(dict.fromkeys(labels))
    for first in (0, 1):
        counting = list(map(str, range(first, first + len(ordered))))
        if set(counting) == set(ordered):
            ordered = counting
    place = {label: position for position, label in enumerate(ordered)}
    return [place[label] for label in labels]


def find_columns(names: Sequence[str], patterns: Iterable[str]) -> Columns:
    """Find the variables that match any pattern, in their own order."""
    return np.sort(columns_by_pattern(names, patterns))


def columns_by_pattern(
    names: Sequence[str], patterns: Iterable[str], *, must_match: bool = True
) -> NDArray[np.intp]:
    """List the variables that match, pattern by pattern, in time linear in the number of names.

    A pattern is a name (`theta[1]`), a container (`theta`), or either with `*` for any text.
    """
    by_name: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        by_name.setdefault(name, []).append(column)
        for cut in _PART_START.finditer(name):
            # A dot marks a part only in complex numbers: `sigma.y` is not an element of `sigma`.
            if cut.group() != "." or name[cut.end() :] in ("real", "imag"):
                by_name.setdefault(name[: cut.start()], []).append(column)

    chosen: list[int] = []
    for pattern in patterns:
        columns = by_name.get(pattern) or _wildcard_columns(by_name, pattern)
        if must_match and not columns:
            known = stems(names)
            raise InputError(
                f"no variable matches '{printable(pattern)}'; there are {some_of(known, 8)}"
            )
        chosen += sorted(columns)
    return np.array(list(dict.fromkeys(chosen)), np.intp)


def matches(names: Sequence[str], pattern: str) -> bool:
    """Tell whether `find_columns` would find anything."""
    return len(columns_by_pattern(names, [pattern], must_match=False)) > 0


def _wildcard_columns(by_name: dict[str, list[int]], pattern: str) -> list[int]:
    # Brackets are indices here, not character classes.
    match = re.compile(translate(pattern.replace("[", "[[]"))).match
    return [column for name, columns in by_name.items() if match(name) for column in columns]
