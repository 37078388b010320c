"""What to do about chains that mix badly for no cause that has a name."""

import math
from dataclasses import replace

import numpy as np

from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._verdict import settings
from mixwell._verdict.causes.case import Case
from mixwell._verdict.codes import CODES, NextStep
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding
from mixwell._verdict.tuning import TUNING

# A small ESS is noisy and tends to be too large, so the margin grows as it falls.
_MARGIN, _NOISE_MARGIN = 1.4, 6.0
# A healthy run's ESS doubles from its first half to the whole.
_LEAST_GROWTH = 1.4
# With this many effective draws, or in a run this short, a lack of growth is only noise.
_SURE_ESS, _SHORT_RUN = 30, 200
# Chains that each mix well and differ by this multiple of the limit will not come to agree.
_LASTING_SURPRISE = 2.0
_MANY_DEEP_TREES = 0.05


def draws_for(evidence: Evidence, ess: float) -> int:
    """Give the draws per chain with which a rerun should pass, from its least ESS so far."""
    ess = max(ess, 1) if math.isfinite(ess) else evidence.size / 4
    wanted = evidence.limits.min_ess / ess * (_MARGIN + _NOISE_MARGIN / math.sqrt(ess))
    needed = max(evidence.draws * max(wanted, 2), 4 * MIN_DRAWS_FOR_ESS)
    if evidence.mode == "long" and evidence.chains >= TUNING.many_chains:
        time = max(np.fmax.reduce(evidence["time_bulk"], initial=1), evidence.size / ess)
        needed = max(needed, 4 * TUNING.times_per_half * time)
    step: int = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
    return math.ceil(needed / step) * step


def planned(findings: list[Finding], case: Case) -> tuple[list[Finding], int | None]:
    """Give the failures that a longer run usually cures the advice that fits this run."""
    evidence = case.evidence
    open_ones = [
        finding
        for finding in findings
        if finding.severity == "fail"
        and CODES[finding.code].next_step == "run_longer"
        and finding.code != "joint_undecided"
    ]
    if not open_ones:
        return findings, None
    nesting = evidence.nesting
    least = float(
        np.fmin.reduce(nesting.ess if nesting and not nesting.is_long else evidence.least_ess)
    )
    if any(finding.code == "slow_combination" for finding in open_ones):
        least = min(least, float(evidence.joint["slow_ess"]))
    draws = draws_for(evidence, least)
    if evidence.mode == "nested" or open_ones[0].cause or open_ones[0].code == "too_few_draws":
        return findings, draws
    step, advice = _remedy(findings, case, draws)
    if open_ones[0].code == "short_chains":
        step, advice = "run_longer", f"Run about {draws:,} draws per chain, or use --superchains."
    advised = [replace(f, advice=advice, next_step=step) if f in open_ones else f for f in findings]
    return advised, None if step == "change_model" else draws


def _remedy(findings: list[Finding], case: Case, draws: int) -> tuple[NextStep, str]:
    evidence, by_code = case.evidence, {finding.code: finding for finding in findings}
    longer = f"run about {draws:,} draws per chain"
    deep = by_code.get("tree_depth")
    if deep and (deep.value or 0) > _MANY_DEEP_TREES * evidence.size:
        raise_it = settings.deeper_trees(evidence.provenance, evidence.limits.max_tree_depth)
        return "retune", f"{raise_it}, and {longer}."
    if walk := by_code.get("low_acceptance") or by_code.get("high_acceptance"):
        return "retune", f"{walk.advice.rstrip('.')}; or else {longer}."
    if len(case.suspects) == 0:
        return "run_longer", f"{longer.capitalize()}."
    worst = case.suspects[0]
    mixes_within = evidence.size / evidence["time_bulk"][worst] >= evidence.limits.min_ess
    surprise = np.fmax(evidence.rhat_test.failing, evidence.shape_test.failing)[worst]
    if mixes_within and surprise > _LASTING_SURPRISE:
        return "retune", (
            f"{settings.longer_warmup(evidence.provenance)}, and see whether it recurs. Do not "
            "just drop a chain: it may be the one that is right."
        )
    if not _is_growing(case):
        return "change_model", (
            "Reparameterise, or add prior information. The ESS has not grown with the run, so a "
            "longer one is unlikely to help."
        )
    return "run_longer", f"{longer.capitalize()}, or reparameterise."


def _is_growing(case: Case) -> bool:
    whole = case.figure("ess_bulk", case.sample)
    if case.draws.n_draws < _SHORT_RUN or not np.fmin.reduce(whole) < _SURE_ESS:
        return True
    half = case.sample.shape[1] // 2
    parts = [case.figure("ess_bulk", part) for part in np.split(case.sample, [half], axis=1)]
    growth = (whole / np.sqrt(parts[0] * parts[1]))[whole < _SURE_ESS]
    return not np.median(growth) < _LEAST_GROWTH
