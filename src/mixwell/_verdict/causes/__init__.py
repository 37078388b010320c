"""After the verdict: why a fit failed, where, and the one thing to do next.

Nothing here can change whether a fit passes. So it may use names, and take a second look at a few
variables.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mixwell._verdict.alarm import Alarm, finding_of
from mixwell._verdict.causes import chains, divergences, funnel, start
from mixwell._verdict.causes.case import Case
from mixwell._verdict.causes.choice import SIDE_EFFECTS, remedy_for
from mixwell._verdict.causes.rerun import is_open
from mixwell._verdict.codes import CODES
from mixwell._verdict.finding import Finding
from mixwell._verdict.settings import Changes

_RANK = {code: rank for rank, code in enumerate(CODES)}


class Explanation(NamedTuple):
    """The findings with their causes, in order, and the settings for a rerun."""

    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    changes: Changes = Changes()
    suggested_burnin: int | None = None


def explain(raised: list[Alarm], case: Case) -> Explanation:
    """Put the alarms of one fit into words, and lead with their cause."""
    severities = [alarm.severity(case.evidence.limits.strict) for alarm in raised]
    fails, findings, remarks = "fail" in severities, [], []
    for alarm, severity in zip(raised, severities, strict=True):
        if severity == "fail":
            findings.append(finding_of(alarm.code, case.words_of(alarm)))
        elif severity == "warn":
            findings.append(finding_of(alarm.code, alarm.words(), fails=False))
        # Beside a failure, "within chance" would reassure about the very variables at fault.
        elif not fails:
            remarks.append(alarm.words().message)
    findings.sort(key=lambda finding: (finding.severity != "fail", _RANK[finding.code]))
    if fails:
        # A failing fit may hold any values, and a figure that overflows only names no cause.
        with np.errstate(all="ignore"):
            return _of_a_failure(findings, case)
    if case.evidence.may_have_neck[0] and (found := funnel.funnels(case)):
        lead = finding_of("funnel", funnel.described(found, case), fails=False)
        findings = [lead, *(_under(lead, f) if f.code in SIDE_EFFECTS else f for f in findings)]
    return Explanation(tuple(findings), tuple(remarks))


def _of_a_failure(findings: list[Finding], case: Case) -> Explanation:
    failures = [finding for finding in findings if finding.severity == "fail"]
    symptoms = {finding.code for finding in findings if CODES[finding.code].is_symptom}
    if any(f.code == "stuck_chain" and not chains.is_stopped(f, case) for f in failures):
        symptoms.add("stuck_chain")
    burnin = start.burnin(failures, case)
    notes: tuple[str, ...] = ()
    if burnin and burnin.is_cure:
        # The fit passes without its start, so even its divergences were those of warm-up.
        remedy = burnin.remedy
    else:
        findings = [divergences.located(chains.with_odd_chain(f, case), case) for f in findings]
        remedy = remedy_for(findings, symptoms, burnin and burnin.remedy, case)
        notes = tuple(chains.differences(case))
    lead, changes = remedy

    def aligned(finding: Finding) -> Finding:
        is_effect = finding.code in SIDE_EFFECTS and lead.next_step != "fix_run"
        if CODES[lead.code].explains and (finding.code in symptoms or is_effect):
            return _under(lead, finding)
        # One symptom does not explain another, but they share their remedy.
        shares = is_open(lead) and (is_open(finding) or is_effect)
        return replace(_under(lead, finding), cause=None) if shares else finding

    replaced = next((finding for finding in findings if finding.code == lead.code), None)
    others = [aligned(finding) for finding in findings if finding is not replaced]
    # A broken run is mended before anything else.
    broken = [
        f
        for f in others
        if f.severity == "fail" and f.next_step == "fix_run" and _RANK[f.code] < _RANK[lead.code]
    ]
    ordered = (*broken, lead, *(finding for finding in others if finding not in broken))
    total = burnin.total if burnin and remedy is burnin.remedy else None
    return Explanation(ordered, notes, Changes() if broken else changes, total)


def _under(cause: Finding, finding: Finding) -> Finding:
    return replace(finding, cause=cause.code, advice=cause.advice, next_step=cause.next_step)
