"""`mixwell summary`: the table of every variable."""

import argparse
import csv
import sys

import numpy as np

from mixwell._base import text
from mixwell._base.strict_json import dumps, json_numbers
from mixwell._cli import FAIL, PASS, options
from mixwell._diagnostics.entry import chosen_draws
from mixwell._diagnostics.summary import COLUMNS, Column, Summary, rows_at, rows_matching
from mixwell._verdict.diagnose import judge
from mixwell._verdict.limits import Limits
from mixwell._verdict.report import SCHEMA, Report
from mixwell.columns import NAMES, Choice

_FORMATS = ("text", "json", "csv", "markdown", "latex")


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_fit(parser)
    parser.add_argument("--format", choices=_FORMATS, default="text")
    parser.add_argument(
        "--columns",
        action="extend",
        type=options.comma_list,
        default=[],
        metavar="NAMES",
        help="add columns, as in hdi:0.95,geweke; or give the whole table in order, by naming a "
        f"usual column too, as in mean,q2.5,q97.5,rhat. There are {', '.join(NAMES)}",
    )
    parser.add_argument(
        "--digits",
        choices=("mcse",),
        help="show only the digits that the Monte Carlo error supports (not in CSV or JSON)",
    )


def run(args: argparse.Namespace) -> int:
    limits, choice = Limits(**options.limits(args)), _choice(args)
    whole = options.read_whole(args.paths, args)
    # Choosing rows for a table must not hide a fault in the others.
    fit = chosen_draws(whole, exclude=args.exclude, burnin=args.burnin)
    draws = fit if args.variables is None else chosen_draws(whole, **options.selection(args))
    wanted = choice.statistics(draws)
    # The verdict's pass is unweighted, and covers the whole fit.
    extra = wanted if draws is fit and draws.log_weights is None else {}
    report = judge(fit, limits, args.threads, extra)
    # The verdict may have added a row, for a statistic that failed as a variable.
    shown, kept = report.summary, set(draws.names)
    if len(shown) > draws.n_variables:
        shown = rows_at(shown, np.flatnonzero([name in kept for name in shown.names]))
    figures = {name: shown[name] for name in shown}
    columns = choice.columns(draws, figures, args.threads)
    if args.format == "json" or not _is_whole_table(args.columns):
        # The verdict may have columns of its own, such as nested R-hat.
        judged = [name for name in figures if name not in extra]
        columns = {name: Column(figures[name], name) for name in judged} | columns
    table = shown.showing(columns)
    table = table if args.variables is None else rows_matching(table, args.variables)
    if args.format == "json":
        print(dumps(report.to_dict() | {"variables": table.to_dict()}))
    elif args.format == "text":
        lines = filter(None, [*report.notes, str(report.efficiency), _verdict_line(report)])
        print(table.to_text(), "", *lines, sep="\n")
    else:
        _write_table(table, args.format)
        # In a log that takes both streams, the verdict must still come last.
        sys.stdout.flush()
        below = [*map(text.printable, table.remarks), _verdict_line(report)]
        print(*below, sep="\n", file=sys.stderr)
    return PASS if report.ok else FAIL


def _choice(args: argparse.Namespace) -> Choice:
    names = args.columns if _is_whole_table(args.columns) else [*COLUMNS, *args.columns]
    return Choice(names, with_errors=args.digits == "mcse")


def _is_whole_table(names: list[str]) -> bool:
    return bool(names) and Choice(names).names_a_usual_column


def _verdict_line(report: Report) -> str:
    codes = ", ".join(dict.fromkeys(finding.code for finding in report.findings))
    return f"{report.headline()}\n'mixwell check' explains: {codes}" if codes else report.headline()


def _write_table(table: Summary, format: str) -> None:
    if format != "csv":
        print(table.to_markdown() if format == "markdown" else table.to_latex())
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["variable", *table.columns, "note", "schema"])
    names = map(text.spreadsheet_text, table.names)
    figures = [json_numbers(table[column]) for column in table.columns]
    writer.writerows([*row, SCHEMA] for row in zip(names, *figures, table.notes, strict=True))
