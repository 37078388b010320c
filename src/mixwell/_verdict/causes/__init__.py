"""After the verdict: why a fit failed, where, and what to do next.

Nothing here can change whether a fit passes. So it may use names, and take a second look at a few
variables.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from mixwell._verdict.causes import divergences, geometry, rerun, start
from mixwell._verdict.causes.case import Case
from mixwell._verdict.codes import CODES
from mixwell._verdict.finding import Finding
from mixwell._verdict.settings import Changes, smaller_steps

_RANK = {code: rank for rank, code in enumerate(CODES)}


class Explanation(NamedTuple):
    """The findings with their causes, in order, and the sizes for a rerun."""

    findings: tuple[Finding, ...]
    changes: Changes = Changes()
    suggested_burnin: int | None = None


def explain(findings: list[Finding], case: Case) -> Explanation:
    if not findings:
        return Explanation(())
    findings = _in_order(findings)
    failures = [finding for finding in findings if finding.severity == "fail"]
    symptoms = [finding for finding in failures if CODES[finding.code].is_symptom]
    burnin = start.burnin(failures, case)
    if burnin:
        findings = [burnin.finding, *(f for f in findings if f.code != burnin.finding.code)]
    if symptoms and not (burnin and burnin.draws is None):
        findings = [geometry.with_odd_chain(finding, case) for finding in findings]
        if not any(CODES[f.code].explains and f.next_step == "fix_run" for f in failures):
            findings += geometry.cause(case)
    findings = _in_order(
        divergences.located(f, case, bool(symptoms)) if f.code == "divergences" else f
        for f in findings
    )
    if burnin and burnin.draws is None:
        # The fit passes without its start, so even its divergences were those of warm-up.
        findings.sort(key=lambda finding: finding is not burnin.finding)
    cause = next((f for f in findings if f.severity == "fail" and CODES[f.code].explains), None)
    if cause:
        findings = [
            replace(f, cause=cause.code, advice=cause.advice, next_step=cause.next_step)
            if CODES[f.code].is_symptom
            else f
            for f in findings
        ]
    changes = Changes()
    if burnin and burnin.finding is cause:
        changes = Changes(draws=burnin.draws)
    elif failures and (not cause or cause.next_step == "retune"):
        findings, changes = rerun.planned(findings, case)
    if cause and (cause.code, cause.next_step) == ("divergences", "retune"):
        changes = smaller_steps(case.draws.provenance)._replace(draws=changes.draws)
    return Explanation(tuple(findings), changes, burnin.total if burnin else None)


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=_place)


def _place(finding: Finding) -> tuple[bool, int]:
    return finding.severity != "fail", _RANK[finding.code]
