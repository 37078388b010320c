"""From draws to a report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Unpack

from numpy.typing import ArrayLike

from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import some_of
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Names
from mixwell._diagnostics.entry import chosen_draws
from mixwell._diagnostics.hmc import HmcChecks
from mixwell._diagnostics.statistics import Statistic
from mixwell._diagnostics.summary import COLUMNS, Summary
from mixwell._diagnostics.weights import LOG_WEIGHTS_HELP, with_log_weights
from mixwell._draws.draws import Draws
from mixwell._verdict.causes import explain
from mixwell._verdict.causes.case import Case
from mixwell._verdict.figures import NESTED_COLUMNS, efficiency_of
from mixwell._verdict.gather import Gathered, gather
from mixwell._verdict.guesses import doubted_statistics, refuse_doubtful_axes
from mixwell._verdict.later_rows import raised_alarms
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell._verdict.notes import notes
from mixwell._verdict.report import Report
from mixwell._verdict.settings import as_keywords
from mixwell.io._gradients import GRADIENTS_HELP, GradientsLike, fit_with_gradients
from mixwell.io._inputs import DrawsLike

LIMITS_HELP = """
**limits
    Any attribute of `Limits`, such as `min_ess=1000`, `max_divergences=0` or `strict=True`."""


@shared_help(limits=LIMITS_HELP, log_weights=LOG_WEIGHTS_HELP, gradients=GRADIENTS_HELP)
def diagnose(
    x: DrawsLike,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    log_weights: ArrayLike | None = None,
    gradients: GradientsLike | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **limits: Unpack[LimitOptions],
) -> Report:
    """Decide whether a fit can be trusted, and if not, say why and what to do next.

    It checks that the run is whole, that the sampler did not diverge, that the chains agree on each
    variable and on their combinations, and that they hold enough effective draws.

    Parameters
    ----------
    $x
    $selection
    $burnin
    $log_weights
    $gradients
    $axes
    $threads
    $limits

    Returns
    -------
    Report
        True in an `if` only when the fit passes.

    See Also
    --------
    diagnose_many : The same verdict for each of many fits.

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 1000))
    >>> mixwell.diagnose(x).ok
    True
    >>> report = mixwell.diagnose(mixwell.example("eight_schools_centered"))
    >>> report.findings[0].code, report.findings[0].variables[0], report.next_step
    ('funnel', 'tau', 'change_model')
    """
    settings = Limits.from_keywords(limits)
    draws = with_log_weights(
        fit_with_gradients(x, gradients, chain_axis, draw_axis), log_weights, chain_axis, draw_axis
    )
    return judge(chosen_draws(draws, variables, exclude, burnin), settings, threads)


def judge(
    draws: Draws, limits: Limits, threads: int | None, extra: Mapping[str, Statistic] = {}
) -> Report:
    """Do the work of `diagnose`. The `extra` figures become further columns of the summary."""
    if draws.n_variables == 0:
        raise InputError("there is no variable to judge")
    refuse_doubtful_axes(draws, limits)
    report = _report(draws, limits, threads, extra)
    is_in_doubt = draws.provenance.still_judged and report.ok
    if is_in_doubt and not _report(doubted_statistics(draws), limits, threads, {}).ok:
        names = some_of(draws.provenance.still_judged)
        widened = doubted_statistics(draws, with_variables=True).with_notes(
            f"Only its name says that {names} is no parameter, so it was judged too. "
            "If it is the sampler's, you may exclude it."
        )
        if not (second := _report(widened, limits, threads, extra)).ok:
            return second
    return report


def _report(
    draws: Draws, limits: Limits, threads: int | None, extra: Mapping[str, Statistic]
) -> Report:
    thread_count = resolve_threads(threads)
    gathered = gather(draws, limits, thread_count, extra)
    evidence = gathered.evidence
    raised = raised_alarms(draws, evidence, thread_count)
    explanation = explain(raised, Case(draws, evidence, thread_count))
    return Report(
        findings=explanation.findings,
        summary=_summary(draws, gathered, extra),
        chains=draws.n_chains,
        draws=draws.n_draws,
        notes=(*notes(evidence), *explanation.notes),
        hmc=HmcChecks(*[None if each is None else each[0] for each in vars(evidence.hmc).values()]),
        provenance=draws.provenance,
        limits=limits,
        concern=evidence.concern[0],
        efficiency=efficiency_of(draws, evidence.least_ess_of_all),
        suggested_draws=explanation.changes.draws,
        suggested_settings=as_keywords(explanation.changes, draws.provenance),
        suggested_burnin=explanation.suggested_burnin,
        computed=tuple(evidence.computed),
        bias=evidence.biases[0] if evidence.biases else None,
    )


def _summary(draws: Draws, gathered: Gathered, extra: Mapping[str, Statistic]) -> Summary:
    evidence, figures = gathered.evidence, dict(gathered.for_summary.of_fit(0))
    # A view would keep alive every figure of the verdict, which are six times as many.
    figures |= {name: figures[name].copy() for name in (*COLUMNS, *extra)}
    weighted, nesting = evidence.weighted, evidence.nesting
    summary = Summary.from_statistics(
        draws,
        figures,
        reliable_weights=weighted is None or weighted.is_reliable,
        is_nested=nesting is not None,
    )
    added = {}
    if nesting:
        added = dict(zip(NESTED_COLUMNS, (nesting.rhat[0], nesting.ess[0]), strict=True))
    added |= {name: figures[name] for name in extra}
    return summary.with_columns(added) if added else summary
