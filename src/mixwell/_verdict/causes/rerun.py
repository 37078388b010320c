"""The settings for a rerun, and what to do about chains that mix badly for no cause with a name."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._verdict import settings
from mixwell._verdict.causes.case import Case
from mixwell._verdict.causes.remedy import Remedy
from mixwell._verdict.codes import CODES, NextStep
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding
from mixwell._verdict.settings import Changes
from mixwell._verdict.tuning import TUNING

# A small ESS is noisy and tends to be too large, so the margin grows as it falls.
_MARGIN, _NOISE_MARGIN = 1.4, 6.0
# An ESS below this says little about how long a run must be.
_SURE_ESS = 30
# If chains each mix well and yet differ by this multiple of the limit, something slow is hidden,
# and doubling the run is not enough. The advised length grows with the multiple, up to the second.
_LASTING_SURPRISE, _MOST_SURPRISE = 2.0, 10.0
_MANY_DEEP_TREES = 0.05
# A rerun with other settings is at most this many times as long, if the ESS is no guide.
_MOST_AFTER_RETUNING = 5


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


def least_ess(by_code: Mapping[str, Finding], case: Case) -> float:
    evidence, nesting = case.evidence, case.evidence.nesting
    sizes = nesting.ess if nesting and not nesting.is_long else evidence.least_ess
    least = float(np.fmin.reduce(sizes[0]))
    if evidence.joint and "slow_combination" in by_code:
        return min(least, float(evidence.joint.slow_ess[0]))
    return least


def needs_more_draws(by_code: Mapping[str, Finding]) -> bool:
    """Tell whether some failure is one that a longer run usually cures."""
    return any(is_open(finding) for finding in by_code.values())


def is_open(finding: Finding) -> bool:
    """Tell whether a finding is a failure that more draws may still cure."""
    is_slow = CODES[finding.code].next_step == "run_longer" and finding.code != "joint_undecided"
    return is_slow and finding.severity == "fail"


def retuned(by_code: Mapping[str, Finding], case: Case) -> Changes:
    """Give every change of a setting that the findings call for, so that one rerun is enough."""
    evidence, source, changes = case.evidence, case.draws.provenance, Changes()
    ess, least_factor = least_ess(by_code, case), 2
    if "divergences" in by_code or _may_hide_divergences(by_code, ess, case):
        changes = settings.smaller_steps(source)
    elif (source.target_accept or 1) < settings.USUAL_TARGET:
        changes = Changes(target_accept=settings.USUAL_TARGET)
    # Smaller steps make for longer trajectories.
    if (deep := by_code.get("tree_depth")) and (changes.target_accept or _is_often(deep, case)):
        depth, levels = settings.deeper_trees(source, evidence.limits.max_tree_depth)
        changes = changes._replace(depth=depth)
        if not changes.target_accept:
            ess, least_factor = ess * 2**levels, 1
    if needs_more_draws(by_code):
        changes = changes._replace(draws=draws_for(evidence, ess, least_factor))
    # Smaller steps also reach places that mix more slowly, and an ESS can fall by half.
    elif "divergences" in by_code and ess < 2 * _MARGIN * evidence.limits.min_ess:
        changes = changes._replace(draws=draws_for(evidence, ess / 2))
    changes = in_full(changes, case)
    # An ESS this small comes from what the other changes are to cure, and says little of a rerun.
    if changes.draws and ess < _SURE_ESS and (changes.warmup or changes.target_accept):
        most = _MOST_AFTER_RETUNING * max(evidence.draws, settings.USUAL_DRAWS)
        return changes._replace(draws=min(changes.draws, most))
    return changes


def _may_hide_divergences(by_code: Mapping[str, Finding], ess: float, case: Case) -> bool:
    """Tell whether a trial run of HMC moved so little that it can have missed the hard places.

    Trees that reach their depth limit explain slow mixing in another way, which smaller steps
    would make worse.
    """
    is_trial = "divergent" in case.draws.stats and settings.has_short_warmup(case.draws.provenance)
    return is_trial and ess < _SURE_ESS and "tree_depth" not in by_code


def in_full(changes: Changes, case: Case) -> Changes:
    """After a trial run with a short warm-up, ask for no less than the usual lengths."""
    if not settings.has_short_warmup(case.draws.provenance):
        return changes
    if (changes.draws or case.draws.n_draws) < settings.USUAL_DRAWS:
        changes = changes._replace(draws=settings.USUAL_DRAWS)
    return changes._replace(warmup=settings.USUAL_WARMUP)


def for_finding(finding: Finding, by_code: Mapping[str, Finding], case: Case) -> Changes:
    """Give the settings that go with the advice of a rule, where no cause has replaced it."""
    source, stated = case.draws.provenance, case.evidence.limits.max_tree_depth
    match finding.code:
        case "high_rhat_nested" | "shared_drift":
            return Changes(warmup=settings.longer_warmup(source))
        case "tree_depth":
            return Changes(depth=settings.deeper_trees(source, stated)[0])
        case "stalled_chain" if "divergent" in case.draws.stats:
            target = settings.smaller_steps(source).target_accept
            return retuned(by_code, case)._replace(target_accept=target)
    if needs_more_draws(by_code):
        return Changes(draws=draws_for(case.evidence, least_ess(by_code, case)))
    return Changes()


def _is_often(deep: Finding, case: Case) -> bool:
    return (deep.value or 0) > _MANY_DEEP_TREES * case.evidence.size


def sentence(changes: Changes, case: Case) -> str:
    depth = case.evidence.limits.max_tree_depth
    return settings.as_sentence(changes, case.draws.provenance, depth)


def for_slow_mixing(first: Finding, by_code: Mapping[str, Finding], case: Case) -> Remedy:
    """Give the first failure, which a longer run usually cures, the advice that fits this run."""
    if case.evidence.mode == "nested" or first.code == "too_few_draws":
        return Remedy(first, for_finding(first, by_code, case))
    step, advice, changes = _course(by_code, case)
    return Remedy(replace(first, advice=advice, next_step=step), changes)


def _course(by_code: Mapping[str, Finding], case: Case) -> tuple[NextStep, str, Changes]:
    evidence, source, ess = case.evidence, case.draws.provenance, least_ess(by_code, case)
    changes = retuned(by_code, case)
    said = sentence(changes, case)
    if walk := by_code.get("low_acceptance") or by_code.get("high_acceptance"):
        return "retune", f"{walk.advice} Or else {said[0].lower()}{said[1:]}.", changes
    if evidence.has_low_ebfmi[0] and not (changes.depth or changes.warmup):
        advice = (
            "Reparameterise the slowest of these, or give it a prior with lighter tails. With so "
            "low an E-BFMI, a longer run can pass and still miss a tail."
        )
        return "change_model", advice, Changes()
    is_lowered = (source.target_accept or 1) < settings.USUAL_TARGET
    if changes.depth or is_lowered or evidence.has_low_ebfmi[0]:
        return "retune", f"{said}.", changes
    if "short_chains" in by_code:
        return "run_longer", f"{said}, or start them in groups and use --superchains.", changes
    if "slow_combination" in by_code and ess < _SURE_ESS:
        advice = "Make that combination a parameter of its own, or update its variables together."
        return "change_model", f"{advice} It hardly moves, so no length can be advised.", Changes()
    if (surprise := _surprise_of_fast_chains(case)) > _LASTING_SURPRISE:
        if any(finding.chains for finding in by_code.values() if CODES[finding.code].is_symptom):
            changes = Changes(warmup=settings.longer_warmup(source))
            advice = "and see whether it recurs. Do not just drop a chain: it may be the right one."
            return "retune", f"{sentence(changes, case)}, {advice}", changes
        changes = changes._replace(draws=draws_for(evidence, ess, math.ceil(2 * surprise)))
        advice = "or more: something moves far more slowly than the autocorrelations show."
        return "run_longer", f"{sentence(changes, case)} {advice}", changes
    doubt = " An ESS this small is only a rough guide. If it does not grow, reparameterise."
    return "run_longer", f"{said}.{doubt * (ess < _SURE_ESS)}", changes


def _surprise_of_fast_chains(case: Case) -> float:
    """Give the worst variable's test as a multiple of its limit, if each chain mixes well in it."""
    evidence, worst = case.evidence, case.suspects[:1]
    mixes_within = evidence.size / case["time_bulk"][worst] >= evidence.limits.min_ess
    surprise = evidence.agreement.surprise[0, worst]
    return float(np.minimum(surprise[mixes_within], _MOST_SURPRISE).max(initial=0))
