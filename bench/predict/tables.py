"""The corpus's tables: the verdict on each run of CmdStan, and the symptoms of each case."""

import csv
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import ClassVar, Self

from bench.predict.corpus import Case
from mixwell._base.files import replacing


@dataclass(frozen=True)
class Row:
    path: ClassVar[Path]
    case: str
    digest: str

    @classmethod
    def read(cls) -> list[Self]:
        with cls.path.open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        return [cls(*(field.type(row[field.name]) for field in fields(cls))) for row in rows]

    @classmethod
    def write(cls, rows: Iterable[Self]) -> None:
        with replacing(cls.path) as temporary, temporary.open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerows([[field.name for field in fields(cls)], *map(astuple, rows)])


@dataclass(frozen=True)
class Run(Row):
    path = Path(__file__).with_name("labels.csv")
    repeat: int  # 0 for the run that labels the case, 1 for one with another sampler seed
    outcome: str  # finished, timeout or gave_up
    verdict: str  # pass, fail, or unknown if the time ran out before any fault showed
    finding: str  # the first


@dataclass(frozen=True)
class Measured(Row):
    path = Path(__file__).with_name("symptoms.csv")
    parameters: int
    divergences: float
    slow_mixing: float
    long_paths: float


def failures(cases: Iterable[Case]) -> dict[Case, bool]:
    """Whether each case failed, for those with a verdict."""
    verdicts = {(run.case, run.digest): run.verdict for run in Run.read() if not run.repeat}
    found = {case: verdicts[case.name, case.digest()] for case in cases}
    return {case: verdict == "fail" for case, verdict in found.items() if verdict != "unknown"}
