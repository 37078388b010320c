"""Running the study in batches, each with its own seed, and keeping them in a file."""

import json
import math
import time
import zlib
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.detection.faults import FAULTS
from bench.detection.healthy import KINDS, SHORT, Array
from bench.detection.judges import Outcome, background, judge, judge_joint, judge_short
from mixwell._base.progress import progress_bar

SCHEMA = 1
# The joint check costs a second a fit, so it runs on pairs of variables, and on few cases.
JOINT_SIZE = 2
JOINT_CASES = (
    *("autocorrelated", "Metropolis", "correlation only"),
    *("transient 20 sd", "one mode missed by all", "Jacobian left out"),
)
# For each size: the fits of one case in all, and in one batch.
HEALTHY_FITS = {1: (1000, 100), JOINT_SIZE: (20, 5), 100: (400, 20), 10_000: (24, 1)}
FAULTY_FITS = {1: (200, 50), JOINT_SIZE: (20, 5), 100: (200, 50), 10_000: (200, 50)}
SIZES = tuple(HEALTHY_FITS)


class Batch(NamedTuple):
    case: str
    size: int
    seed: int
    number: int


Results = dict[Batch, list[Outcome]]


def plan(cases: Sequence[str], sizes: Sequence[int], seed: int, effort: float) -> list[Batch]:
    batches = []
    for size, case in product(sizes, cases):
        if size != JOINT_SIZE or case in JOINT_CASES:
            fits, per_batch = (HEALTHY_FITS if case in KINDS else FAULTY_FITS)[size]
            count = math.ceil(effort * fits / per_batch)
            batches += [Batch(case, size, seed, number) for number in range(count)]
    # Every case gets its first batch before any gets a second, so a partial run is a whole table.
    return sorted(batches, key=lambda batch: batch.number)


def fits_of(batch: Batch) -> list[Array]:
    """Simulate whole healthy fits, or the faulty variables of others."""
    case, size, seed, number = batch
    rng = np.random.default_rng([seed, zlib.crc32(case.encode()), size, number])
    if case in KINDS:
        count = HEALTHY_FITS[size][1]
        return np.split(KINDS[case](rng, count * size), count, axis=2)
    fits = list(np.moveaxis(FAULTS[case].make(rng, FAULTY_FITS[size][1]), 2, 0))
    if size == JOINT_SIZE and fits[0].ndim == 2:
        return [np.dstack([x, KINDS[FAULTS[case].twin](rng, 1)]) for x in fits]
    return fits


def outcomes(batch: Batch) -> list[Outcome]:
    kind = batch.case if batch.case in KINDS else FAULTS[batch.case].twin
    if batch.size == JOINT_SIZE:
        return [judge_joint(x) for x in fits_of(batch)]
    if kind == SHORT:
        return [judge_short(x, batch.size) for x in fits_of(batch)]
    among = None if batch.case in KINDS else background(kind, batch.size, batch.seed, batch.number)
    return [judge(x, among) for x in fits_of(batch)]


def load(path: Path) -> Results:
    """Read the finished batches. A line that was cut short lacks its closing brackets."""
    lines = path.read_text().splitlines() if path.exists() else []
    rows = [json.loads(line) for line in lines if line.endswith("]]}")]
    return {
        Batch(*row["batch"]): [Outcome(*outcome) for outcome in row["outcomes"]]
        for row in rows
        if row["schema"] == SCHEMA
    }


def run(batches: list[Batch], path: Path, cpu_seconds: float = math.inf) -> Results:
    """Run the batches that `path` lacks, while time remains, and return all that are done."""
    results, deadline = load(path), time.process_time() + cpu_seconds
    missing = [batch for batch in batches if batch not in results]
    with progress_bar("Simulating") as show, path.open("a") as file:
        for done, batch in enumerate(missing):
            if time.process_time() >= deadline:
                break
            results[batch] = outcomes(batch)
            row = {"schema": SCHEMA, "batch": batch, "outcomes": results[batch]}
            print("\n" + json.dumps(row), end="", file=file, flush=True)
            show(done + 1, len(missing))
    return {batch: results[batch] for batch in batches if batch in results}
