"""`mixwell summary`: the table of every variable."""

import argparse
import csv
import sys
from dataclasses import replace

from mixwell._base import text
from mixwell._base.strict_json import json_numbers
from mixwell._cli import FAIL, PASS, options
from mixwell._diagnostics.summary import Summary
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.report import SCHEMA, Report
from mixwell.columns import NAMES, extra_columns, parse_columns


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_fit(parser)
    parser.add_argument("--format", choices=("text", "json", "csv"), default="text")
    parser.add_argument(
        "--columns",
        action="extend",
        type=options.comma_list,
        default=[],
        metavar="NAMES",
        help=f"add columns, such as geweke,ess_quantile:0.1; any of {', '.join(NAMES)}",
    )


def run(args: argparse.Namespace) -> int:
    limits = options.limits(args)
    parse_columns(args.columns)
    draws = options.read_fit(args)
    report = diagnose(draws, threads=args.threads, **limits)
    extras = extra_columns(draws, args.columns, threads=args.threads)
    report = replace(report, summary=report.summary.with_columns(extras))
    if args.format == "json":
        print(report.to_json())
    elif args.format == "csv":
        _write_csv(report.summary)
        print(_verdict_line(report), file=sys.stderr)
    else:
        print(text.table(*report.summary.cells(range(len(report.summary)))))
        print("", *report.notes, _verdict_line(report), sep="\n")
    return PASS if report.ok else FAIL


def _verdict_line(report: Report) -> str:
    codes = ", ".join(dict.fromkeys(finding.code for finding in report.findings))
    return f"{report.headline()}\n'mixwell check' explains: {codes}" if codes else report.headline()


def _write_csv(summary: Summary) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["variable", *summary.columns, "note", "schema"])
    names = map(text.spreadsheet_text, summary.names)
    figures = [json_numbers(summary[column]) for column in summary.columns]
    writer.writerows([*row, SCHEMA] for row in zip(names, *figures, summary.notes, strict=True))
