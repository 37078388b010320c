"""Limit the memory that a program's arrays take at one time."""

import weakref

import numpy as np

from mixwell.predict._tape import NotUnderstoodError

MAX_HELD = 100_000_000  # numbers
LARGE = 10_000  # smaller arrays cannot add up to much, in a program of limited length


class Holdings:
    """Counts the numbers in the arrays that it has been shown, until they are freed."""

    def __init__(self) -> None:
        self._owners: set[int] = set()
        self._numbers = 0

    def add(self, array: np.ndarray) -> None:
        owner = array.base if isinstance(array.base, np.ndarray) else array
        if id(owner) not in self._owners:
            self._owners.add(id(owner))
            self._numbers += owner.size
            weakref.finalize(owner, self._release, id(owner), owner.size)
        if self._numbers > MAX_HELD:
            raise NotUnderstoodError(f"the arrays are over the limit of {MAX_HELD:,} numbers")

    def _release(self, owner: int, size: int) -> None:
        self._owners.remove(owner)
        self._numbers -= size
