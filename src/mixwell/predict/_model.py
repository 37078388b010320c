"""The trained model and its file, which holds plain arrays only."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from functools import cache
from importlib.resources import files
from typing import IO

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.files import replacing
from mixwell._base.text import some_of
from mixwell.predict._features import ABSENT, Features
from mixwell.predict._forest import Forest
from mixwell.predict._measures import SIZES

SCHEMA = 1
_MARGIN = 0.5  # how many powers of ten a measure may exceed the corpus by without comment


@dataclass(frozen=True)
class Scores:
    """How the model did on base programs that it was not trained on."""

    balanced_accuracy: float
    sizes_only_balanced_accuracy: float
    beats_sizes_only: bool  # the 95% interval of the difference lies above zero
    top_three_blame: float


@dataclass(frozen=True)
class Model:
    forest: Forest
    names: tuple[str, ...]  # of the forest's features
    seen: frozenset[str]  # every motif in the corpus
    high: tuple[float, ...]  # the corpus's upper quartile of each feature
    largest: tuple[float, ...]  # the corpus's largest value of each feature
    novelty_limit: float  # a share of unseen motifs that few held-out programs exceed

    def risk(self, features: Features) -> tuple[float, dict[str, float]]:
        """The probability of failing, and how far each feature moves it from the base risk."""
        credit = self.forest.contributions(features.vector(self.names))
        risk = float(np.clip(self.forest.base_risk + credit.sum(), 0, 1))
        return risk, {self.names[index]: float(credit[index]) for index in np.flatnonzero(credit)}

    def notable(self, features: Features) -> set[str]:
        """The measures high enough for their names, such as "wide prior", to be true."""
        high = features.vector(self.names) > np.array(self.high)
        return {self.names[index] for index in np.flatnonzero(high)} & features.readings.keys()

    def novelty(self, features: Features) -> float:
        return len(features.motifs.keys() - self.seen) / len(features.motifs)

    def differences(self, features: Features) -> list[str]:
        """The ways in which a program is unlike those that the model learned from."""
        found = []
        labels = {label for motif in self.seen for label in motif.split(" > ")}
        own = {label for motif in features.motifs for label in motif.split(" > ")}
        if new := sorted(own - labels):
            found.append(f"it uses {some_of(new, 5)}, which no training program does")
        if (novelty := self.novelty(features)) > self.novelty_limit:
            found.append(f"{novelty:.0%} of its code patterns are in no training program")
        return found + list(self._extremes(features))

    def _extremes(self, features: Features) -> Iterator[str]:
        """A forest cannot extrapolate: beyond the corpus, it answers as at the corpus's edge."""
        largest = dict(zip(self.names, self.largest, strict=True))
        for name, (reading, *_) in features.readings.items():
            if reading.value <= largest.get(name, ABSENT) + _MARGIN:
                continue
            if name in SIZES:
                size, most = 10**reading.value, 10 ** largest[name]
                yield f"it has {size:,.0f} {name}; training programs have up to {most:,.0f}"
            else:
                yield f"line {reading.line} goes beyond every training program in this: {name}"


def save(path: str | os.PathLike[str], model: Model, scores: Scores) -> None:
    arrays = asdict(model.forest) | asdict(scores)
    arrays |= {"schema": SCHEMA, "names": model.names, "seen": sorted(model.seen)}
    arrays |= {"high": model.high, "largest": model.largest, "novelty_limit": model.novelty_limit}
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load(file: IO[bytes]) -> tuple[Model, Scores]:
    with np.load(file, allow_pickle=False) as arrays:
        if arrays["schema"] != SCHEMA:
            raise ReadError(file.name, f"has schema {arrays['schema']}, not {SCHEMA}; train again")
        model = Model(
            Forest(*(arrays[field.name] for field in fields(Forest))),
            tuple(arrays["names"].tolist()),
            frozenset(arrays["seen"].tolist()),
            tuple(arrays["high"].tolist()),
            tuple(arrays["largest"].tolist()),
            float(arrays["novelty_limit"]),
        )
        return model, Scores(*(arrays[field.name].item() for field in fields(Scores)))


@cache
def shipped() -> tuple[Model, Scores]:
    with files(__package__).joinpath("model.npz").open("rb") as file:
        return load(file)
