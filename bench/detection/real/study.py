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
from mixwell import Draws, Report, diagnose, mcse_quantile

PEER_FITS, RERUN_FITS = 30, 15
# Advice to run longer than this counts as advice that failed.
MOST_RERUN_DRAWS = 50_000
CURABLE = ("run_longer", "drop_start", "retune")
_FIELDS = {"num_warmup": "warmup", "num_samples": "draws", "init": "init"} | {
    name: name for name in ("adapt_delta", "max_depth")
}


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
    tails_covered: tuple[bool, ...]
    """The same for the 5% and the 95% quantile of a hierarchy's scale."""
    is_told_only_to_run_longer: bool
    """In spite of a low E-BFMI."""
    is_named: bool
    peers: dict[str, bool | None]
    is_followed: bool = False
    rerun: "Outcome | None" = None


def outcomes(
    names: Sequence[str], work: Path, seed: int, effort: float, ask_peers: bool, reruns: bool = True
) -> Iterator[Outcome]:
    for name in names:
        for number, fit in enumerate(fits_of(name, work, seed, effort)):
            draws = runs.load(fit.folder)
            report = diagnose(draws, threads=1)
            outcome = outcome_of(fit, draws, report)
            if ask_peers and number < PEER_FITS:
                outcome = replace(outcome, peers=peers.alarms(fit, draws))
            is_funnel = (
                outcome.failures[:1] == ("funnel",) and fit.problem.program == "centred_groups"
            )
            if (is_funnel or report.next_step in CURABLE) and reruns and number < RERUN_FITS:
                outcome = replace(outcome, is_followed=True, rerun=follow(fit, report))
            yield outcome


def follow(fit: Fit, report: Report) -> Outcome | None:
    """Run afresh with what the report's fields say, and in the non-centred form for a funnel."""
    if report.findings[0].code == "funnel":
        fit = replace(fit, problem=fit.problem._replace(program="groups"))
    changes = {_FIELDS[name]: value for name, value in report.suggested_settings.items()}
    plan = replace(fit.plan, **changes)
    plan = replace(plan, draws=report.suggested_draws or plan.draws)
    if plan.draws > MOST_RERUN_DRAWS:
        return None
    again = fit.rerun(plan)
    draws = runs.load(again.folder).drop_burnin(report.suggested_burnin or 0)
    return outcome_of(again, draws, diagnose(draws, threads=1))


def outcome_of(fit: Fit, draws: Draws, report: Report) -> Outcome:
    def codes(severity: str) -> tuple[str, ...]:
        return tuple(f.code for f in report.findings if f.severity == severity)

    rows = [(report.summary.row(name), mean) for name, mean in fit.problem.means.items()]
    covered = [abs(row["mean"] - mean) <= 1.96 * row["mcse_mean"] for row, mean in rows]
    divergences = report.worst_figures.divergences or 0
    return Outcome(
        *(fit.case, fit.plan, fit.folder, codes("fail"), codes("warn"), report.next_step),
        divergent_share=divergences / (report.chains * report.draws),
        covered=float(np.mean(covered)) if covered else math.nan,
        tails_covered=tuple(
            abs(np.quantile(draws[name], prob) - true) <= 1.96 * mcse_quantile(draws[name], prob)
            for name, tails in fit.problem.tails.items()
            for prob, true in zip((0.05, 0.95), tails, strict=True)
        ),
        is_told_only_to_run_longer=report.next_step == "run_longer"
        and "low_ebfmi" in codes("warn"),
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
