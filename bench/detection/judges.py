"""Each diagnostic as a yes or no, for some variables of a fit that has `size` in all."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from bench.detection.healthy import CHAINS, KINDS, SUPERCHAINS, Array
from mixwell import Draws, Limits, classic, diagnose, rhat_nested
from mixwell._verdict.diagnose import findings_of, rule_findings
from mixwell._verdict.evidence import Evidence

USUAL_RHAT, USUAL_ESS = 1.01, 400
RHAT_INF_LIMIT, GELMAN_RUBIN_LIMIT, CLASSIC_ALPHA = 1.02, 1.1, 0.05


class Outcome(NamedTuple):
    """Who raised an alarm, and the worse of the usual rule's figures as a multiple of its limit."""

    alarms: dict[str, bool]
    usual_score: float


def gather(x: Array) -> Evidence:
    return Evidence.gather(Draws(x), Limits(), threads=1)


@lru_cache(maxsize=3)
def background(kind: str, size: int, seed: int, number: int) -> Evidence:
    """A healthy fit for faults to hide in. Batches of one number share it."""
    return gather(KINDS[kind](np.random.default_rng([seed, size, number]), size))


def embedded(part: Evidence, whole: Evidence) -> Evidence:
    """Put `part` in place of the first variables of `whole`, without examining the rest again."""
    figures = {
        name: np.concatenate([own, whole[name][len(own) :]]) for name, own in part.figures.items()
    }
    return replace(whole, figures=figures, identical_chains=part.identical_chains)


def verdict_fails(fit: Evidence, own: Evidence) -> bool:
    """Whether a failure concerns the run as a whole, or a variable of `own`."""
    # The further checks of `findings_of` read the draws again, which a spliced fit does not have.
    findings = findings_of(fit) if fit is own else rule_findings(fit)
    failures = [finding for finding in findings if finding.severity == "fail"]
    names = set(fit.draws.names[: own.draws.n_variables]) if failures else set()
    return any(not f.variables or not names.isdisjoint(f.variables) for f in failures)


def usual_outcome(evidence: Evidence, verdict: bool, others: Mapping[str, bool]) -> Outcome:
    """Add the usual rule and its parts. An undefined figure raises the alarm."""
    rhat, ess = evidence["rhat"].max(), evidence.least_ess.min()
    score = np.nan_to_num(np.max([(rhat - 1) / (USUAL_RHAT - 1), USUAL_ESS / ess]), nan=np.inf)
    usual = {"usual": score > 1, "R-hat": not rhat <= USUAL_RHAT, "ESS": not ess >= USUAL_ESS}
    alarms = {"verdict": verdict} | usual | dict(others)
    return Outcome({name: bool(alarm) for name, alarm in alarms.items()}, float(score))


def judge(x: Array, among: Evidence | None = None) -> Outcome:
    """Judge `x` as a whole fit, or as part of a larger one whose other alarms do not count."""
    own = gather(x)
    count = own.draws.n_variables
    fit = own if among is None or among.draws.n_variables <= count else embedded(own, among)
    shape = {"R-hat-inf": not own["rhat_inf"].max() <= RHAT_INF_LIMIT}
    others = shape | classic_alarms(x, fit.draws.n_variables)
    return usual_outcome(own, verdict_fails(fit, own), others)


def judge_short(x: Array, size: int) -> Outcome:
    """Judge short chains as superchains. Those rules see a fit's size only in their test level."""
    draws = Draws(x)
    alpha = Limits().alpha * draws.n_variables / size
    report = diagnose(draws, superchains=SUPERCHAINS, alpha=alpha, threads=1)
    nested = rhat_nested(draws, np.arange(len(x)) * SUPERCHAINS // len(x), threads=1)
    alarms = {
        "verdict": not report.ok,
        "usual": not np.all(report.summary["rhat"] <= USUAL_RHAT),
        "nested R-hat": not np.all(nested <= USUAL_RHAT),
    }
    # These chains are too short for an ESS, so the usual rule is R-hat alone.
    return Outcome(alarms, float(report.summary["rhat"].max() - 1) / (USUAL_RHAT - 1))


def judge_joint(x: Array) -> Outcome:
    """Judge a whole fit with and without the joint check."""
    joint = {"joint": not diagnose(x, joint=True, threads=1).ok}
    return usual_outcome(gather(x), not diagnose(x, threads=1).ok, joint)


def classic_alarms(x: Array, size: int) -> dict[str, bool]:
    """The tests of single chains share their 5% among all chains and variables."""
    level = CLASSIC_ALPHA / (CHAINS * size)
    largest_z = -NormalDist().inv_cdf(level / 2)
    return {
        "Gelman-Rubin": not np.all(classic.gelman_rubin(x, threads=1).point <= GELMAN_RUBIN_LIMIT),
        "Geweke": not np.all(np.abs(classic.geweke(x, threads=1).z) <= largest_z),
        "Heidelberger": not classic.heidelberger_welch(x, alpha=level, threads=1).stationary.all(),
    }
