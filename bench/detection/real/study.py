"""Judging each fit, and then running it again as the verdict advises."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench.detection.real import peers, runs
from bench.detection.real.cases import CASES, Case
from bench.detection.real.fits import Fit, fits_of
from bench.detection.real.runs import Plan
from mixwell import Report, diagnose

PEER_FITS, RERUN_FITS = 30, 15
# Advice to run longer than this counts as advice that failed.
MOST_RERUN_DRAWS = 50_000
CURABLE = ("run_longer", "drop_start", "retune")


@dataclass(frozen=True)
class Outcome:
    case: str
    plan: Plan
    folder: Path
    failures: tuple[str, ...]
    warnings: tuple[str, ...]
    next_step: str
    divergent_share: float
    covered: float
    """The share of known means that lie within 1.96 MCSE of their estimates."""
    is_named: bool
    peers: dict[str, bool | None]
    is_followed: bool = False
    rerun: "Outcome | None" = None


def outcomes(
    names: Sequence[str], work: Path, seed: int, effort: float, ask_peers: bool
) -> Iterator[Outcome]:
    for name in names:
        for number, fit in enumerate(fits_of(name, work, seed, effort)):
            draws = runs.load(fit.folder)
            report = diagnose(draws, threads=1)
            outcome = outcome_of(fit, report)
            if ask_peers and number < PEER_FITS:
                outcome = replace(outcome, peers=peers.alarms(fit, draws))
            if report.next_step in CURABLE and number < RERUN_FITS:
                outcome = replace(outcome, is_followed=True, rerun=follow(fit, report))
            yield outcome


def follow(fit: Fit, report: Report) -> Outcome | None:
    """Run afresh with what the report's fields and advice say."""
    plan, codes = fit.plan, {finding.code for finding in report.findings}
    if report.next_step == "retune":
        plan = replace(
            plan, adapt_delta=0.99 if "divergences" in codes else max(plan.adapt_delta, 0.8)
        )
        plan = replace(plan, max_depth=12 if "tree_depth" in codes else plan.max_depth)
    plan = replace(plan, draws=report.suggested_draws or plan.draws)
    if plan.draws > MOST_RERUN_DRAWS:
        return None
    again = fit.rerun(plan)
    burnin = report.suggested_burnin or 0
    return outcome_of(again, diagnose(runs.load(again.folder), burnin=burnin, threads=1))


def outcome_of(fit: Fit, report: Report) -> Outcome:
    def codes(severity: str) -> tuple[str, ...]:
        return tuple(f.code for f in report.findings if f.severity == severity)

    rows = [(report.summary.row(name), mean) for name, mean in fit.problem.means.items()]
    covered = [abs(row["mean"] - mean) <= 1.96 * row["mcse_mean"] for row, mean in rows]
    divergences = report.worst_figures.divergences or 0
    return Outcome(
        *(fit.case, fit.plan, fit.folder, codes("fail"), codes("warn"), report.next_step),
        divergent_share=divergences / (report.chains * report.draws),
        covered=float(np.mean(covered)) if covered else math.nan,
        is_named=is_named(CASES[fit.case], report),
        peers={},
    )


def is_named(case: Case, report: Report) -> bool:
    if report.ok:
        return False
    first = report.findings[0]
    blamed = {
        name for variable in first.variables[:1] for name in (variable, variable.split("[")[0])
    }
    return first.code in case.causes or not blamed.isdisjoint(case.culprits)
