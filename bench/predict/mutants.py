"""Mutants: a base program, up to three edits, and a seed for the data and the sampler."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from bench.predict.bases import PARAMETERS, Base, Lines, bases, render
from bench.predict.edits import TILDE, Edit, edits
from bench.predict.simulate import SIMULATORS, Data, Study

# How often each kind of edit is drawn, among the kinds that a base program offers.
_WEIGHTS = {
    "swap": 3,
    "constant": 3,
    "no_prior": 3,
    "no_constraint": 2,
    "centring": 7,
    "redundant": 2,
    "design": 4,
    "rescale": 2,
    "shift": 1,
    "ridge": 0,  # these run to the time limit, so each base gets just one
}


@dataclass(frozen=True)
class Mutant:
    base: Base
    edits: tuple[Edit, ...]
    seed: int

    @classmethod
    def named(cls, base: str, names: str, seed: int) -> "Mutant":
        """Rebuild a mutant from its row of the label table."""
        catalogue = edits(bases()[base])
        return cls(bases()[base], tuple(catalogue[name] for name in names.split()), seed)

    @property
    def edit_names(self) -> str:
        return " ".join(edit.name for edit in self.edits)

    @property
    def lines(self) -> Lines:
        changes = {place: text for edit in self.edits for place, text in edit.lines.items()}
        return {**self.base.lines, **changes}

    @property
    def text(self) -> str:
        return render(self.lines)[0]

    def data(self) -> Data:
        design = dict(edit.data for edit in self.edits if edit.data and edit.kind == "design")
        data = SIMULATORS[self.base.name](Study(np.random.RandomState(self.seed), **design))
        for edit in self.edits:
            if edit.data and edit.kind != "design":
                name, amount = edit.data
                data[name] = data[name] * amount if edit.kind == "rescale" else data[name] + amount
        return {name: _plain(np.asarray(value)) for name, value in data.items()}

    def digest(self) -> str:
        """Identify the text and data, so that a label cannot outlive what it describes."""
        return hashlib.sha256((self.text + json.dumps(self.data())).encode()).hexdigest()[:8]

    def changed_lines(self) -> set[int]:
        """The lines that edits rewrote. A deleted prior counts as its parameter's declaration."""
        numbers = render(self.lines)[1]
        declared = {match["name"]: place for place, match in self.base.declarations(PARAMETERS)}
        places = {place for edit in self.edits for place in edit.lines}
        for place in places - numbers.keys():
            if match := TILDE.fullmatch(self.base.lines.get(place, "")):
                places.add(declared[match["name"]])
        return {numbers[place] for place in places if place in numbers}


def _plain(values: np.ndarray) -> object:
    """Round to six digits, below which platforms' exp and sin differ, and convert to lists."""
    if values.dtype.kind == "f":
        values = np.char.mod("%.6g", values).astype(float)
    return values.tolist()


def plan(per_base: int) -> Iterator[Mutant]:
    """Yield each base and then its mutants, by turns, so that any prefix is a balanced corpus."""
    seeds = {base: 1000 * (index + 1) for index, base in enumerate(bases().values())}
    streams = [_stream(base, seed) for base, seed in seeds.items()]
    for _ in range(per_base + 1):
        for stream in streams:
            yield next(stream)
    for base, seed in seeds.items():
        if ridges := [edit for edit in edits(base).values() if edit.kind == "ridge"]:
            yield Mutant(
                base, (ridges[np.random.RandomState(seed).randint(len(ridges))],), seed - 1
            )


def _stream(base: Base, first_seed: int) -> Iterator[Mutant]:
    rng = np.random.RandomState(first_seed)
    seen: set[str] = set()
    chosen: tuple[Edit, ...] = ()
    for seed in count(first_seed):
        while (mutant := Mutant(base, chosen, seed)).edit_names in seen:
            chosen = _draw(base, rng)
        seen.add(mutant.edit_names)
        yield mutant


def _draw(base: Base, rng: np.random.RandomState) -> tuple[Edit, ...]:
    free = list(edits(base).values())
    chosen = []
    for _ in range(rng.choice([1, 2, 3], p=[0.4, 0.4, 0.2])):
        kinds = [edit.kind for edit in free]
        weights = np.array([_WEIGHTS[kind] / kinds.count(kind) for kind in kinds])
        edit = free[rng.choice(len(free), p=weights / weights.sum())]
        chosen.append(edit)
        free = [other for other in free if not other.touches & edit.touches]
    return tuple(sorted(chosen, key=lambda edit: edit.name))
