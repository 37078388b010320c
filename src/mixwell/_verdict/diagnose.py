"""From draws to a report."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mixwell._base.errors import InputError
from mixwell._diagnostics.summary import Summary
from mixwell._draws.draws import Draws
from mixwell._verdict import mixing_rules, run_rules, sampler_rules, value_rules, wild_edges
from mixwell._verdict.codes import CODES
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.figures import Efficiency
from mixwell._verdict.finding import Finding
from mixwell._verdict.interleaving import interleaved_chains
from mixwell._verdict.limits import Limits
from mixwell._verdict.lockstep import lockstep
from mixwell._verdict.notes import notes
from mixwell._verdict.report import Report
from mixwell._verdict.superchains import Superchains
from mixwell._verdict.transient import initial_transient
from mixwell.io._inputs import DrawsLike, as_draws

if TYPE_CHECKING:
    from mixwell._verdict.joint import JointCheck

Rule = Callable[[Evidence], Iterable[Finding]]

# Causes come before their symptoms.
_RULES: tuple[Rule, ...] = (
    run_rules.completeness,
    run_rules.chain_count,
    run_rules.independence,
    interleaved_chains,
    run_rules.length,
    sampler_rules.hamiltonian,
    sampler_rules.random_walk,
    value_rules.non_finite,
    value_rules.nothing_varies,
    value_rules.stuck_chains,
    value_rules.stalls,
    wild_edges.wild_end,
    value_rules.undefined,
    mixing_rules.agreement,
    mixing_rules.effective_size,
    value_rules.heavy_tails,
)
# `Superchains` has its own versions of these.
_LONG_CHAIN_RULES = {
    run_rules.length,
    value_rules.stuck_chains,
    value_rules.undefined,
    mixing_rules.agreement,
    mixing_rules.effective_size,
}


def diagnose(
    x: DrawsLike,
    *,
    variables: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **limits: Any,
) -> Report:
    """Decide whether a fit can be trusted, and if not, say what is wrong and what to try.

    Parameters
    ----------
    x : array_like, shape (chain, draw, ...), or any other form of draws
        A dict of arrays, `Draws`, a path or another library's fit also works.
    variables, exclude : str or iterable of str, optional
        Judge only these variables, or all but these. See `Draws.select`.
    burnin : int or str
        Draws to drop from the start of each chain: a count, or a percentage such as "25%".
    chain_axis, draw_axis, threads
        As in `rhat`.
    **limits
        Any attribute of `Limits`, such as `min_ess=1000`, `superchains=16` or `joint=True`.

    Returns
    -------
    Report

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> diagnose(x).ok
    True
    >>> x[0] *= 2
    >>> diagnose(x).findings[0].code
    'high_rhat'
    """
    settings = Limits.from_keywords(limits)
    draws = chosen_draws(as_draws(x, chain_axis, draw_axis), variables, exclude, burnin)
    evidence = Evidence.gather(draws, settings, threads)
    groups = Superchains(evidence, settings.superchains) if settings.superchains else None
    joint = _joint_check(evidence) if settings.joint else None
    summary = Summary.from_statistics(draws, evidence.figures)
    return Report(
        findings=findings_of(evidence, groups, joint),
        summary=groups.added_to(summary) if groups else summary,
        chains=draws.n_chains,
        draws=draws.n_draws,
        notes=(*notes(evidence), *(check.note() for check in (groups, joint) if check)),
        hmc=evidence.hmc,
        provenance=draws.provenance,
        limits=settings,
        concern=(groups or evidence).concern,
        efficiency=Efficiency.of(draws, float(np.fmin.reduce(evidence.least_ess))),
    )


def _joint_check(evidence: Evidence) -> "JointCheck":
    # Few checks ask for it, so the others do not load it.
    from mixwell._verdict.joint import JointCheck

    return JointCheck(evidence, evidence.limits.superchains)


def findings_of(
    evidence: Evidence, groups: Superchains | None = None, joint: "JointCheck | None" = None
) -> tuple[Finding, ...]:
    """Apply every rule, and put the failures first."""
    if groups:
        findings = [*rule_findings(evidence, _LONG_CHAIN_RULES), *groups.findings()]
    else:
        findings, passes = rule_findings(evidence), partial(_passes, threads=evidence.threads)
        findings[:0] = initial_transient(evidence, findings, passes)
        # A start that the chains share also moves them together, and has its own findings.
        if all(finding.severity != "fail" for finding in findings):
            findings += lockstep(evidence)
    if joint:
        findings = [*findings, *joint.findings(findings)]
    findings.sort(key=lambda finding: finding.severity != "fail")
    if evidence.limits.strict:
        findings = [replace(finding, severity="fail") for finding in findings]
    return tuple(replace(finding, next_step=CODES[finding.code].next_step) for finding in findings)


def rule_findings(evidence: Evidence, skipped: Collection[Rule] = ()) -> list[Finding]:
    return [finding for rule in _RULES if rule not in skipped for finding in rule(evidence)]


def _passes(draws: Draws, limits: Limits, threads: int | None) -> bool:
    findings = rule_findings(Evidence.gather(draws, limits, threads))
    return not any(limits.strict or finding.severity == "fail" for finding in findings)


def chosen_draws(
    draws: Draws,
    variables: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] = (),
    burnin: int | str = 0,
) -> Draws:
    """Return the part of `draws` that `diagnose` judges, given these arguments."""
    if variables is not None or exclude:
        draws = draws.select(variables, exclude=exclude)
    if draws.n_variables == 0:
        raise InputError("there is no variable to judge; select at least one")
    return draws.drop_burnin(burnin) if burnin != 0 else draws
