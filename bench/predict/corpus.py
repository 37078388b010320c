"""The corpus: each base program with the data sets that several kinds of study would give it."""

import hashlib
import importlib
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mixwell.predict._density import Density, read_density
from mixwell.predict._syntax import parse

Data = dict[str, Any]
PROGRAMS = Path(__file__).with_name("programs")
TRAINING, TEST = ("textbook", "applied"), ("fresh",)


@dataclass(frozen=True)
class Study:
    """A source of randomness, and how a study differs from the usual one."""

    # NumPy freezes RandomState's streams, so a label's data can be made again years later.
    rng: np.random.RandomState
    rows: float = 1.0
    groups: float = 1.0
    signal: float = 1.0
    awkward: bool = False  # the design or a switch in the data takes a turn that users often take

    def count(self, usual: int) -> int:
        return max(4, round(usual * self.rows))

    def levels(self, usual: int) -> int:
        return max(2, round(usual * self.groups))

    def either(self, usual: Any, awkward: Any) -> Any:
        return awkward if self.awkward else usual

    def noise(self, *shape: int) -> Any:
        return self.rng.standard_normal(shape)

    def grouped(self, rows: int, groups: int, spread: float) -> tuple[Data, int, Any]:
        """Return a grouping's data, the number of rows, and each row's group effect."""
        n, j = self.count(rows), self.levels(groups)
        group = np.arange(n) % j
        effects = spread * self.signal * self.noise(j)
        return {"N": n, "J": j, "group": group + 1}, n, effects[group]

    def flags(self, n: int, share: Any) -> Any:
        return self.rng.uniform(size=n) < share


STUDIES: dict[str, dict[str, Any]] = {
    "usual": {},
    "weak": {"rows": 0.6, "groups": 0.7, "signal": 0.2},
    "strong": {"rows": 1.6, "signal": 2.5},
    "large": {"rows": 5, "groups": 4},
    "awkward": {"awkward": True},
    "awkward_small": {"awkward": True, "rows": 0.5, "groups": 0.7},
}


@dataclass(frozen=True)
class Case:
    program: Path
    study: str

    @property
    def name(self) -> str:
        return f"{self.program.stem}.{self.study}"

    @property
    def seed(self) -> int:
        return zlib.crc32(self.name.encode()) >> 1

    def data(self) -> Data:
        module = f"bench.predict.programs.{self.program.parent.name}.simulate"
        simulate = getattr(importlib.import_module(module), self.program.stem)
        drawn = simulate(Study(np.random.RandomState(self.seed), **STUDIES[self.study]))
        return {name: _plain(np.asarray(value)) for name, value in drawn.items()}

    def density(self) -> Density:
        tree = parse(self.program.read_text(encoding="utf-8"))
        return read_density(tree, str(self.program), self.data(), self.study)

    def digest(self) -> str:
        """Changes with the program or its data, which makes a label stale."""
        both = json.dumps([self.program.read_text(encoding="utf-8"), self.data()])
        return hashlib.sha256(both.encode()).hexdigest()[:8]


def _plain(values: np.ndarray) -> Any:
    # Rounding hides the last bits, in which platforms differ.
    return (values.round(6) if values.dtype.kind == "f" else values.astype(int)).tolist()


def cases(*folders: str) -> list[Case]:
    return [
        Case(program, study)
        for folder in folders
        for program in sorted((PROGRAMS / folder).glob("*.stan"))
        for study in STUDIES
        if folder != "textbook" or study in ("usual", "weak", "strong")
    ]
