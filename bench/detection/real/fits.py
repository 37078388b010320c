"""The fits of the study: which there are, where they lie, and their true means."""

import math
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench.detection.real import runs
from bench.detection.real.cases import CASES
from bench.detection.real.problems import Problem
from bench.detection.real.runs import Plan


@dataclass(frozen=True)
class Fit:
    case: str
    problem: Problem
    plan: Plan
    folder: Path
    work: Path

    def rerun(self, plan: Plan) -> "Fit":
        """Sample the same problem afresh under other settings."""
        folder = self.folder.parent / "reruns" / f"{self.folder.name}-{plan.label}"
        runs.sample(self.problem, plan, [folder], _seed_of(self.case, folder.name), self.work)
        return replace(self, plan=plan, folder=folder)


def fits_of(name: str, work: Path, seed: int, effort: float) -> Iterator[Fit]:
    """Yield the fits of one case, and first sample those that `work` lacks."""
    case = CASES[name]
    for plan, count in case.fits.items():
        parent = work / f"seed-{seed}" / re.sub(r"\W+", "_", name)
        folders = [parent / f"{plan.label}-{n}" for n in range(math.ceil(effort * count))]
        for group in [[folder] for folder in folders] if case.has_fresh_data else [folders]:
            run_seed = _seed_of(name, seed, group[0].name)
            data_seed = run_seed if case.has_fresh_data else _seed_of(name, seed)
            problem = case.problem(np.random.default_rng(data_seed))
            runs.sample(problem, plan, group, run_seed, work)
            yield from (Fit(name, problem, plan, folder, work) for folder in group)


def _seed_of(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode()) // 4
