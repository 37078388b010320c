"""A program and its data as named numbers, each with the lines that it comes from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import ReadError
from mixwell.predict._measures import Measures, Reading
from mixwell.predict._motifs import motifs
from mixwell.predict._outline import Source, outlines

ABSENT = -100.0  # below every reading and count


@dataclass(frozen=True)
class Features:
    motifs: dict[str, list[int]]  # the line of each occurrence
    readings: dict[str, list[Reading]]  # those that tie for the largest value
    candidates: list[int]  # every line that blame can fall on

    def vector(self, names: Sequence[str]) -> NDArray[np.float32]:
        values: dict[str, float] = {name: len(lines) for name, lines in self.motifs.items()}
        values |= {name: largest[0].value for name, largest in self.readings.items()}
        return np.array([values.get(name, ABSENT) for name in names], dtype=np.float32)

    def lines(self, name: str) -> list[int]:
        """Where a feature comes from: nowhere if it is absent, or is a size."""
        if name in self.motifs:
            return self.motifs[name]
        return [reading.line for reading in self.readings.get(name, []) if reading.line]


def extract(source: Source) -> Features:
    start, wide = outlines(source)
    if not wide.parameters:
        raise ReadError(source.path, "the program has no parameters, so nothing has to converge")
    occurrences = defaultdict(list)
    for motif, line in motifs(wide):
        occurrences[motif].append(line)
    readings: dict[str, list[Reading]] = {}
    lines = {line for found in occurrences.values() for line in found}
    for reading in Measures(start, wide):
        lines.update([reading.line] if reading.line else [])
        largest = readings.setdefault(reading.name, [])
        if largest and reading.value > largest[0].value:
            largest.clear()
        if not largest or reading.value == largest[0].value:
            largest.append(reading)
    return Features(dict(occurrences), readings, sorted(lines))
