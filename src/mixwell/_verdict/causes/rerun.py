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
from mixwell._verdict.settings import Changes
from mixwell._verdict.tuning import TUNING

# A small ESS is noisy and tends to be too large, so the margin grows as it falls.
_MARGIN, _NOISE_MARGIN = 1.4, 6.0
# A healthy run's ESS doubles from its first half to the whole.
_LEAST_GROWTH = 1.4
# With this many effective draws, or in a run this short, a lack of growth is only noise.
_SURE_ESS, _SHORT_RUN = 30, 200
# Chains that each mix well and differ by this multiple of the limit need more than twice the run.
_LASTING_SURPRISE, _MOST_SURPRISE = 2.0, 10.0
_MANY_DEEP_TREES = 0.05


def draws_for(evidence: Evidence, ess: float, least_factor: int = 2) -> int:
    """Give the draws per chain with which a rerun should pass, from its least ESS so far."""
    ess = max(ess, 1) if math.isfinite(ess) else evidence.size / 4
    wanted = evidence.limits.min_ess / ess * (_MARGIN + _NOISE_MARGIN / math.sqrt(ess))
    needed = max(evidence.draws * max(wanted, least_factor), 4 * MIN_DRAWS_FOR_ESS)
    if evidence.mode == "long" and evidence.chains >= TUNING.many_chains:
        time = max(float(np.fmax.reduce(evidence["time_bulk"][0], initial=1)), evidence.size / ess)
        needed = max(needed, 4 * TUNING.times_per_half * time)
    step: int = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
    return math.ceil(needed / step) * step


def planned(findings: list[Finding], case: Case) -> tuple[list[Finding], Changes]:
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
        return findings, Changes()
    nesting = evidence.nesting
    least = float(
        np.fmin.reduce(nesting.ess if nesting and not nesting.is_long else evidence.least_ess, None)
    )
    if evidence.joint and any(finding.code == "slow_combination" for finding in open_ones):
        least = min(least, float(evidence.joint.slow_ess[0]))
    first = open_ones[0]
    if evidence.mode == "nested" or first.cause or first.code == "too_few_draws":
        return findings, Changes(draws=draws_for(evidence, least))
    step, advice, changes = _remedy(findings, case, least)
    advised = [replace(f, advice=advice, next_step=step) if f in open_ones else f for f in findings]
    return advised, changes


def _remedy(findings: list[Finding], case: Case, ess: float) -> tuple[NextStep, str, Changes]:
    evidence, by_code = case.evidence, {finding.code: finding for finding in findings}
    source, stated = evidence.provenance, evidence.limits.max_tree_depth
    deep = by_code.get("tree_depth")
    if deep and (deep.value or 0) > _MANY_DEEP_TREES * evidence.size:
        depth, levels = settings.deeper_trees(source, stated)
        changes = Changes(depth=depth, draws=draws_for(evidence, ess * 2**levels, least_factor=1))
        return "retune", f"{settings.as_sentence(changes, source, stated)}.", changes
    changes = Changes(draws=draws_for(evidence, ess))
    longer = f"run about {changes.draws:,} draws per chain"
    if walk := by_code.get("low_acceptance") or by_code.get("high_acceptance"):
        return "retune", f"{walk.advice.rstrip('.')}; or else {longer}.", changes
    if (source.target_accept or 1) < settings.USUAL_TARGET:
        changes = changes._replace(target_accept=settings.USUAL_TARGET)
        return "retune", f"{settings.as_sentence(changes, source)}.", changes
    if "short_chains" in by_code:
        advice = f"{longer.capitalize()}, or start them in groups and use --superchains."
        return "run_longer", advice, changes
    if "slow_combination" in by_code and ess < _SURE_ESS:
        advice = "Make that combination a parameter of its own, or update its variables together."
        return (
            "change_model",
            f"{advice} It hardly moves, so no run length can be advised.",
            Changes(),
        )
    if (surprise := _surprise_of_fast_chains(case)) > _LASTING_SURPRISE:
        if any(finding.chains for finding in findings if CODES[finding.code].is_symptom):
            changes = Changes(warmup=settings.longer_warmup(source))
            advice = f"{settings.as_sentence(changes, source)}, and see whether it recurs."
            return "retune", f"{advice} Do not just drop a chain: it may be the right one.", changes
        draws = draws_for(evidence, ess, least_factor=math.ceil(2 * surprise))
        advice = "Something moves far more slowly than the autocorrelations show."
        return (
            "run_longer",
            f"{advice} Run {draws:,} draws per chain or more.",
            Changes(draws=draws),
        )
    if not _is_growing(case):
        advice = "Reparameterise, or add prior information. The ESS has not grown with the run,"
        return "change_model", f"{advice} so a longer one is unlikely to help.", Changes()
    return "run_longer", f"{longer.capitalize()}, or reparameterise.", changes


def _surprise_of_fast_chains(case: Case) -> float:
    """Give the worst variable's test as a multiple of its limit, if each chain mixes well in it."""
    evidence, worst = case.evidence, case.suspects[:1]
    mixes_within = evidence.size / case["time_bulk"][worst] >= evidence.limits.min_ess
    surprise = evidence.agreement.surprise[0, worst]
    return float(np.minimum(surprise[mixes_within], _MOST_SURPRISE).max(initial=0))


def _is_growing(case: Case) -> bool:
    is_low = case["ess_bulk"][case.suspects] < _SURE_ESS
    if case.draws.n_draws < _SHORT_RUN or not is_low.any():
        return True
    whole = case.figure("ess_bulk", case.sample)
    half = case.sample.shape[1] // 2
    parts = [case.figure("ess_bulk", part) for part in np.split(case.sample, [half], axis=1)]
    growth = (whole / np.sqrt(parts[0] * parts[1]))[is_low]
    return bool(np.mean(growth < _LEAST_GROWTH) <= 0.5)
