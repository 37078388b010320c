"""`mixwell check`: the verdict on one fit."""

import argparse
import os
import re
import shutil
import sys

from mixwell._cli import FAIL, PASS, options
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.report import Report

_COLOURS = {"pass": "1;32", "fail": "1;31", "warn": "1;33"}


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_fit(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(args: argparse.Namespace) -> int:
    limits = options.limits(args)
    report = diagnose(options.read_fit(args), threads=args.threads, **limits)
    # One write, so that a reader such as `head` cannot close the pipe before the last line break.
    sys.stdout.write(f"{report.to_json() if args.format == 'json' else one_screen(report)}\n")
    return PASS if report.ok else FAIL


def one_screen(report: Report) -> str:
    if not sys.stdout.isatty():
        return report.to_text()
    columns, lines = shutil.get_terminal_size()
    text = report.to_text(min(max(columns, 40), 120), max(lines - 1, 20))
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    labels = re.compile(r"\A(PASS|FAIL)|^(fail|warn)(?=  [A-Z0-9])", re.MULTILINE)
    return labels.sub(lambda label: f"\x1b[{_COLOURS[label[0].lower()]}m{label[0]}\x1b[0m", text)
