"""Judging simulated fits, each as a whole, and tabulating the alarms."""

import math
import zlib
from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np
from numpy.random import Generator

from bench.detection.rates import markdown, rate
from bench.detection.synthetic.faults import FAULTS
from bench.detection.synthetic.healthy import CHAINS, KINDS, SHORT, SUPERCHAINS, Array
from bench.detection.synthetic.rules import RULES
from mixwell import classic, diagnose

# For each number of variables, the fits of one healthy kind and of one fault.
FITS = {1: (1000, 200), 100: (400, 200), 10_000: (24, 200)}
# So many fits of a fault take their healthy variables from one pool.
FITS_PER_POOL = 50
RULE_FITS = 100
USUAL_RHAT, USUAL_ESS, GELMAN_RUBIN_LIMIT, CLASSIC_ALPHA = 1.01, 400, 1.1, 0.05

Alarms = dict[str, bool]


def generator(seed: int, case: str, size: int = 0) -> Generator:
    return np.random.default_rng([seed, zlib.crc32(case.encode()), size])


def judge(x: Array, kind: str, own: int) -> Alarms:
    """Count only alarms about the whole run, or about the first `own` variables."""
    report = diagnose(x, superchains=SUPERCHAINS if kind == SHORT else None, threads=1)
    summary = report.summary
    names = set(summary.names[:own])
    about = [f for f in report.findings if not f.variables or not names.isdisjoint(f.variables)]
    alarms = {
        "fails": any(finding.severity == "fail" for finding in about),
        "fails or warns": bool(about),
    }
    if kind == SHORT:
        return alarms
    ess = np.minimum(summary["ess_bulk"], summary["ess_tail"])
    is_sound = (summary["rhat"] <= USUAL_RHAT) & (ess >= USUAL_ESS)
    return alarms | {"usual": not is_sound[:own].all()} | classic_alarms(x[..., :own], x.shape[2])


def classic_alarms(x: Array, size: int) -> Alarms:
    """Geweke's tests of single chains share their 5% among all chains and variables."""
    largest_z = -NormalDist().inv_cdf(CLASSIC_ALPHA / (2 * CHAINS * size))
    return {
        "Gelman-Rubin": not np.all(classic.gelman_rubin(x, threads=1).point <= GELMAN_RUBIN_LIMIT),
        "Geweke": not np.all(np.abs(classic.geweke(x, threads=1).z) <= largest_z),
    }


def healthy_alarms(kind: str, size: int, count: int, seed: int) -> Iterator[Alarms]:
    rng, at_once = generator(seed, kind, size), max(1, 2000 // size)
    for start in range(0, count, at_once):
        fits = min(at_once, count - start)
        yield from (judge(x, kind, size) for x in np.split(KINDS[kind](rng, fits * size), fits, 2))


def fault_alarms(fault: str, size: int, count: int, seed: int) -> Iterator[Alarms]:
    """Hide each faulty part among healthy variables, in a stretch of a pool of them."""
    rng, (make, twin, *_) = generator(seed, fault, size), FAULTS[fault]
    for number, part in enumerate(map(np.atleast_3d, np.moveaxis(make(rng, count), 2, 0))):
        if (own := part.shape[2]) >= size:
            yield judge(part, twin, own)
            continue
        if number % FITS_PER_POOL == 0:
            pool = KINDS[twin](rng, min(size * FITS_PER_POOL, max(FITS)))
        x = pool[..., number * size % pool.shape[2] :][..., :size]
        x[..., :own] = part
        yield judge(x, twin, own)


def rule_alarms(name: str, count: int, seed: int) -> Iterator[Alarms]:
    rule, rng = RULES[name], generator(seed, name)
    for _ in range(count):
        report = diagnose(rule.make(rng), threads=1, **rule.limits)
        yield {"fails": not report.ok, "raised": rule.code in {f.code for f in report.findings}}


def row(labels: dict[str, str], fits: Iterator[Alarms]) -> dict[str, object]:
    alarms = list(fits)
    rates = {judge: rate(fit[judge] for fit in alarms) for judge in alarms[0]}
    return labels | {"fits": len(alarms)} | rates


def report(cases: Sequence[str], sizes: Sequence[int], seed: int, effort: float) -> Iterator[str]:
    """Yield each table as soon as it is whole."""
    for size in sizes:
        healthy, faulty = (math.ceil(effort * count) for count in FITS[size])
        title = f"{size:,} variable{'s' * (size > 1)}"
        if kinds := [case for case in cases if case in KINDS]:
            rows = [row({"kind": k}, healthy_alarms(k, size, healthy, seed)) for k in kinds]
            yield markdown(f"Healthy, {title}", rows)
        if labels := {case: case + " \\*" * FAULTS[case].plain for case in cases if case in FAULTS}:
            rows = [
                row({"fault": label}, fault_alarms(f, size, faulty, seed))
                for f, label in labels.items()
            ]
            yield markdown(f"Faulty, {title}", rows)
    if names := [case for case in cases if case in RULES]:
        count = math.ceil(effort * RULE_FITS)
        rows = [
            row({"fault": n, "rule": f"`{RULES[n].code}`"}, rule_alarms(n, count, seed))
            for n in names
        ]
        yield markdown("The other rules", rows)
