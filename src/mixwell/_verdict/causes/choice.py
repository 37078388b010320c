"""Choosing among the causes of a failure: first the run, then its warm-up, and last the model."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mixwell._verdict import settings
from mixwell._verdict.alarm import finding_of
from mixwell._verdict.causes import chains, funnel, geometry, rerun
from mixwell._verdict.causes.case import Case
from mixwell._verdict.causes.remedy import Remedy
from mixwell._verdict.codes import CODES
from mixwell._verdict.finding import Finding
from mixwell._verdict.settings import Changes

SIDE_EFFECTS = ("divergences", "tree_depth", "low_ebfmi", "initial_transient")
"""Whatever keeps the chains from mixing may show in these too."""


def remedy_for(
    findings: list[Finding], symptoms: set[str], of_start: Remedy | None, case: Case
) -> Remedy:
    """Choose the one cause to lead with, and its remedy.

    `findings` are in order, and the first is a failure. `of_start` advises a burn-in that would
    help without curing the fit, and is used if nothing better is found.
    """
    failures = {f.code: f for f in reversed(findings) if f.severity == "fail"}
    by_code = {finding.code: finding for finding in findings} | failures
    for finding in reversed(failures.values()):
        if CODES[finding.code].explains and finding.code not in (*symptoms, *SIDE_EFFECTS):
            return Remedy(finding)
    mixes_badly, remedy = not symptoms.isdisjoint(failures), None
    if mixes_badly or of_start or not failures.keys().isdisjoint(("divergences", "low_ebfmi")):
        remedy = _of_warmup(by_code, case)
        if remedy and chains.is_unsettled(case):
            return remedy
        if found := funnel.funnels(case):
            return _of_funnel(finding_of("funnel", funnel.described(found, case)), by_code, case)
    shape = geometry.cause(case) if mixes_badly else None
    # Like a funnel, an extreme shape makes settled chains differ however long their warm-up was.
    if shape and (not remedy or geometry.outlasts_warmup(shape)):
        return _of_model(shape, Changes(), case)
    if remedy:
        return remedy
    if "divergences" in failures:
        return _of_divergences(by_code, case)
    return of_start or _of_symptoms(findings, symptoms, by_code, case)


def _of_divergences(by_code: dict[str, Finding], case: Case) -> Remedy:
    if (finding := by_code["divergences"]).next_step == "change_model":
        return _of_model(finding, Changes(), case)
    changes = rerun.retuned(by_code, case)
    return Remedy(replace(finding, advice=f"{rerun.sentence(changes, case)}."), changes)


def _of_symptoms(
    findings: list[Finding], symptoms: set[str], by_code: dict[str, Finding], case: Case
) -> Remedy:
    if "biased" in by_code:
        # A longer run would only come nearer to the wrong answer.
        return Remedy(by_code["biased"])
    left = [f for f in findings if f.severity == "fail" and f.code in (*symptoms, "too_few_draws")]
    slow = [finding for finding in left if rerun.is_open(finding)]
    if slow and rerun.is_open(left[0]):
        # One that names a parameter leads, so that saving more quantities changes nothing.
        first = max(slow, key=lambda finding: case.lead_is_parameter(finding.variables))
        return rerun.for_slow_mixing(first, by_code, case)
    first = next(iter(left or findings))
    changes = rerun.for_finding(first, by_code, case)
    # The other rules' advice names its setting already.
    if first.code in symptoms and (said := rerun.sentence(changes, case)):
        first = replace(first, advice=f"{first.advice} {said}.")
    return Remedy(first, changes)


def _of_warmup(by_code: dict[str, Finding], case: Case) -> Remedy | None:
    lost = chains.lost_chains(case)
    changes = settings.better_start(case.draws.provenance) if len(lost) else Changes()
    if words := chains.short_warmup(case):
        code = "short_warmup"
        changes = rerun.retuned(by_code, case)._replace(init=changes.init)
    elif words := chains.lost(case):
        code = "lost_chain"
        changes = changes._replace(draws=_draws_if_none_were_lost(lost, case))
    else:
        return None
    advice = f"{rerun.sentence(changes, case)}."
    if code == "lost_chain":
        advice += " Better still, give initial values near the draws of the best chain."
    return Remedy(finding_of(code, words._replace(advice=advice)), changes)


def _draws_if_none_were_lost(lost: NDArray[np.intp], case: Case) -> int | None:
    """The ESS of the whole fit says nothing of a rerun, so that of the other chains sizes it."""
    if not len(case.suspects):
        return None
    evidence, others = case.evidence, np.delete(case.sample, lost, axis=0)
    sizes = [case.figure(name, others) for name in ("ess_bulk", "ess_folded")]
    ess = float(np.fmin.reduce(sizes, None)) * evidence.chains / len(others)
    return rerun.draws_for(evidence, ess) if ess < 2 * evidence.limits.min_ess else None


def _of_funnel(finding: Finding, by_code: dict[str, Finding], case: Case) -> Remedy:
    """With weak data, the non-centred form needs smaller steps too."""
    changes, source = Changes(), case.draws.provenance
    if "divergent" in case.draws.stats:
        changes = settings.smaller_steps(source)
    elif rerun.needs_more_draws(by_code):
        changes = Changes(draws=rerun.draws_for(case.evidence, rerun.least_ess(by_code, case)))
    return _of_model(finding, changes, case)


def _of_model(finding: Finding, changes: Changes, case: Case) -> Remedy:
    """Add the settings with which to run the changed model."""
    changes = rerun.in_full(changes, case)
    if said := rerun.sentence(changes, case):
        finding = replace(finding, advice=f"{finding.advice} Then {said[0].lower()}{said[1:]}.")
    return Remedy(finding, changes)
