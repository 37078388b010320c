"""The page about one fit."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Unpack

import numpy as np

from mixwell._base.files import PathLike
from mixwell._base.help import shared_help
from mixwell._base.text import describe_size, every_chain, number, shorten
from mixwell._base.types import Names
from mixwell._diagnostics.entry import chosen_draws
from mixwell._draws.draws import Draws
from mixwell._verdict.diagnose import LIMITS_HELP, judge
from mixwell._verdict.display import folded
from mixwell._verdict.finding import Finding
from mixwell._verdict.limits import LimitOptions, Limits
from mixwell._verdict.report import Report
from mixwell.html._page import MAX_ROWS, Column, Row, Table, check_output, write_page
from mixwell.html._pictures import ABOUT_SINGLE_CHAINS, Pictures
from mixwell.io._gradients import GRADIENTS_HELP, GradientsLike, fit_with_gradients
from mixwell.io._inputs import DrawsLike
from mixwell.plot._whole_fit import judged_figures

_MIXING = {
    "rhat": "Rank-normalised split R-hat: near 1 when the chains agree",
    "rhat_inf": "The largest local R-hat: near 1 when the chains share one distribution",
    "ess_bulk": "Effective sample size for the centre",
    "ess_tail": "Effective sample size for the 5% and 95% quantiles",
}
_NESTED = {
    "rhat_nested": "Nested R-hat: near 1 when the superchains agree",
    "ess_nested": "Effective sample size, from the chain means",
}
_ESTIMATES = {
    "mean": "Mean over all chains",
    "mcse_mean": "Monte Carlo standard error of the mean",
    "sd": "Standard deviation",
    "q5": "5% quantile",
    "median": "Median",
    "q95": "95% quantile",
}
_COLUMN_OF_FINDING = {
    "high_rhat": "rhat",
    "short_chains": "rhat",
    "rhat_by_chance": "rhat",
    "high_rhat_inf": "rhat_inf",
    "high_rhat_nested": "rhat_nested",
}
_MAX_CHAINS_LISTED = 64


@shared_help(limits=LIMITS_HELP, gradients=GRADIENTS_HELP)
def write_report(
    x: DrawsLike,
    path: PathLike,
    *,
    title: str | None = None,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    gradients: GradientsLike | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **limits: Unpack[LimitOptions],
) -> Report:
    """Write the verdict on a fit, each finding beside its plots, and the table of variables.

    The page is one file, and works offline.

    Parameters
    ----------
    $x
    path : path
        Its name must end in `.html`. The file appears, or changes, only when whole.
    title : str, optional
        By default the name of the fit's file or folder.
    $selection
    $burnin
    $gradients
    $axes
    $threads
    $limits

    Returns
    -------
    Report

    Examples
    --------
    >>> import tempfile
    >>> from mixwell.html import write_report
    >>> x = np.random.default_rng(1).normal(size=(4, 500))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(x, f"{folder}/report.html").verdict
    'pass'
    """
    draws = chosen_draws(
        fit_with_gradients(x, gradients, chain_axis, draw_axis), variables, exclude, burnin
    )
    check_output(path, draws.provenance.paths)
    report = judge(draws, Limits.from_keywords(limits), threads)
    pictures = Pictures(draws, report, threads)
    write_page(
        path,
        "fit.html",
        title=title or _name_of(draws),
        report=report,
        size=describe_size(*draws.shape),
        findings=[(*entry, pictures.of(entry[0])) for entry in folded(report.findings)],
        overview=pictures.of_whole_fit(),
        extremes=_extremes(report),
        table=_variable_table(report),
        chain_labels=every_chain(report.provenance.chain_labels, report.chains),
        sampler=_sampler_figures(report),
        limits={name: value for name, value in asdict(report.limits).items() if value is not None},
    )
    return report


def _name_of(draws: Draws) -> str:
    paths = [Path(path).absolute() for path in draws.provenance.paths]
    if not paths:
        return "MCMC draws"
    return (paths[0] if len(paths) == 1 else paths[0].parent).name or "MCMC draws"


def _extremes(report: Report) -> str:
    rhat, ess = judged_figures(report)
    if np.isnan(ess).all() or np.isnan(rhat).all():
        return ""
    highest, lowest = int(np.nanargmax(rhat)), int(np.nanargmin(ess))
    first, second = (shorten(report.summary.names[row], 40) for row in (highest, lowest))
    kind = "nested " if report.limits.superchains else ""
    return (
        f"The largest {kind}R-hat is {rhat[highest]:#.4g}, in {first}. "
        f"The least ESS is {np.floor(ess[lowest]):,.0f}, in {second}."
    )


def _variable_table(report: Report) -> Table:
    summary = report.summary
    findings: dict[str, list[Finding]] = {}
    for finding in report.findings:
        for name in finding.variables:
            findings.setdefault(name, []).append(finding)
    is_clear = [name not in findings for name in summary.names]
    worst = [*report.worst_rows(len(summary)), *np.flatnonzero(report.concern == -np.inf).tolist()]
    order = sorted(worst, key=is_clear.__getitem__)[:MAX_ROWS]
    meanings = _meanings(report)
    _, cells = summary.cells(order, list(meanings))
    rows = []
    for row, (name, *figures) in zip(order, cells, strict=True):
        own = findings.get(name, [])
        codes = [finding.code for finding in own]
        beyond = _columns_beyond_limit(report, row, codes)
        flagged = [place for place, column in enumerate(meanings, start=1) if column in beyond]
        note = "" if "non_finite" in codes else summary.notes[row]
        remarks = ", ".join(filter(None, [*codes, note]))
        status = own[0].severity if own else "clear"
        rows.append(Row(status, [name, *figures[: len(meanings)], remarks], flagged))
    columns = [
        Column("variable", "The variable's name", is_text=True),
        *(Column(name, meaning) for name, meaning in meanings.items()),
        Column("findings", "The findings that name this variable, and any note", is_text=True),
    ]
    return Table("variables", columns, rows, len(summary))


def _meanings(report: Report) -> dict[str, str]:
    """Choose the table's columns: the figures that the verdict went by, then the estimates."""
    if not report.limits.superchains:
        return _MIXING | _ESTIMATES
    needs_both = any(finding.code in ABOUT_SINGLE_CHAINS for finding in report.findings)
    return _NESTED | (_MIXING if needs_both else {}) | _ESTIMATES


def _columns_beyond_limit(report: Report, row: int, codes: list[str]) -> set[str]:
    beyond = {_COLUMN_OF_FINDING[code] for code in codes if code in _COLUMN_OF_FINDING}
    if "low_ess" in codes or "ess_by_chance" in codes:
        sizes = [name for name in report.summary.columns if name.startswith("ess")]
        beyond |= {name for name in sizes if report.summary[name][row] < report.limits.min_ess}
    return beyond


def _sampler_figures(report: Report) -> dict[str, list[str]]:
    hmc = report.hmc
    recorded = {
        "divergences": (hmc.divergences, ",.0f"),
        "at the depth limit": (hmc.max_treedepth_hits, ",.0f"),
        "E-BFMI": (hmc.ebfmi, ".2f"),
    }
    return {
        name: [number(figure, spec) for figure in figures]
        for name, (figures, spec) in recorded.items()
        if figures is not None and len(figures) <= _MAX_CHAINS_LISTED
    }
